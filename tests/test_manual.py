"""The manual, against the code and against itself."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def _prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", _prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", _prose(page))
    targets = [(page.parent / file if file else page, anchor) for file, anchor in links]
    assert [
        (file, anchor) for file, anchor in targets if not file.exists() or (anchor and anchor not in _anchors(file))
    ] == []


def test_the_reference_has_every_setting_and_its_meaning():
    written = runpy.run_path(ROOT / "docs/make_settings.py")["page"]()
    assert re.findall(r".*\|  \|$", written, re.MULTILINE) == []
    assert (ROOT / "docs/settings.md").read_text("utf-8") == written, "Run `make docs`."


def test_every_check_is_described():
    source = "".join(file.read_text("utf-8") for file in (ROOT / "ner_core/stages").glob("*.py"))
    checks = re.findall(r'"(\w+)": CheckKind', source)
    assert checks and [name for name in checks if f"| `{name}` |" not in _prose(ROOT / "docs/operations.md")] == []
