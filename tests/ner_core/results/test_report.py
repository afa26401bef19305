import shutil
from functools import partial

import pytest
from lxml import html
from playwright.sync_api import expect, sync_playwright

from ner_core.corpus.records import Record, Span
from ner_core.results.report.blocks import held_blocks
from ner_core.results.report.mistakes import dev_mistakes
from ner_core.stages import report
from ner_core.store.registry import Registration, Registry

MARKUP = "</script><img src=x onerror=document.body.remove()>"


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        expect.set_options(timeout=30_000)
        yield browser.new_context(offline=True).new_page()
        browser.close()


@pytest.fixture
def opened(tab):
    def open_report(made, view=""):
        made.run("report")
        tab.goto(f"{made.paths.report.as_uri()}#{view}")
        tab.wait_for_selector("body.ready")
        return tab

    def record(error):
        errors.append(error)

    errors = []
    tab.on("pageerror", record)
    yield open_report
    tab.remove_listener("pageerror", record)
    assert not errors


def test_a_search_finds_its_phrase_marks_it_and_survives_reload_and_back(corpus, opened):
    made = corpus("news")
    made.add(
        "1", "Mưa ở [LOC Hà Nội]. Chị [PER Thu Hà] nói thế. [PER Thanh] ở nhà nói.", "Tin mưa", published="2026-01-05"
    )
    made.add("2", "[ORG Đại học Hà Nội] mở cửa. [PER Lê An] tới Hà Nội.", published="2026-02-05")
    page = opened(made)
    found = page.locator("#found")
    page.locator("#search").press_sequentially("Hà Nội")
    expect(found).to_have_text("3 of 5 sentences")
    assert page.locator("#list .hit").all_inner_texts() == ["Hà Nội"] * 3
    page.select_option("#type", "LOC")
    expect(found).to_have_text("1 of 5 sentences")
    expect(page.locator("#list small")).to_have_text("Tin mưa · main · 2026-01-05")

    page.reload()
    expect(found).to_have_text("1 of 5 sentences")
    assert (page.input_value("#search"), page.input_value("#type")) == ("Hà Nội", "LOC")
    page.go_back()
    expect(found).to_have_text("3 of 5 sentences")
    assert page.input_value("#type") == ""
    page.fill("#from", "2026-02-01")
    expect(found).to_have_text("2 of 5 sentences")
    page.go_back()
    page.fill("#search", "ha noi")  # without accents it is "Hà nói" too, but never "nhà nói"
    expect(found).to_have_text("4 of 5 sentences")
    page.go_back()
    expect(page.locator("#commonest")).to_be_visible()
    assert page.input_value("#search") == ""


def test_the_page_counts_as_the_tables_do_and_leads_from_a_place_to_its_objects(finds, opened):
    page = opened(finds, "names")
    totals = finds.table("totals")
    assert sorted(page.locator(".chip").all_inner_texts()) == sorted(totals.name + " " + totals.mentions.astype(str))
    page.get_by_role("link", name="河南省 4").click()
    expect(page.locator("#entity h2")).to_be_focused()
    expect(page.locator("#found")).to_have_text("4 mentions in 4 sentences of 4 documents")
    page.get_by_role("link", name="3 objects").click()
    expect(page.locator("#found")).to_have_text("3 of 5 objects")
    page.select_option("[name='by.dynasty']", label="商 (2)")
    page.reload()
    expect(page.locator(".objects td:first-child")).to_have_text(["玉虎", "铜鼎"])


def test_crawled_markup_stays_text_in_a_browser(corpus, opened, monkeypatch):
    monkeypatch.setattr("ner_core.formats.documents.without_remains", str)  # a crawled page may quote any markup
    made = corpus()
    made.add("<b>1", f"𠮷{MARKUP}藏于[MC <i>故宫]。", f"[CRN {MARKUP}]", url="javascript:document.body.remove()")
    page = opened(made, "sentences?type=MC")
    expect(page.locator("#list p")).to_have_text(f"𠮷{MARKUP}藏于<i>故宫。")
    expect(page.locator("#list mark")).to_have_text("<i>故宫")
    for view in ("Objects", "Overview"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator("main section:visible")).to_contain_text(MARKUP)
        assert page.locator("img, i, a[href^=javascript]").count() == 0


def test_a_full_page_holds_the_newest_and_says_what_it_leaves_out(finds, opened, monkeypatch):
    monkeypatch.setattr(report, "held_blocks", partial(held_blocks, limit=800))
    page = opened(finds, "objects")
    expect(page.locator(".objects td:first-child")).to_have_text(["陶马", "铜镜"])
    expect(page.locator("#left-out")).to_contain_text(
        "leaves out 3, with 10 mentions: those with no date, those from before 2026-03-02"
    )


def test_a_full_page_of_undated_documents_holds_a_sample(corpus, opened, monkeypatch):
    monkeypatch.setattr(report, "held_blocks", partial(held_blocks, limit=800))
    made = corpus()
    for number in range(30):
        made.add(str(number), "现藏[MC 故宫]。", "[CRN 铜镜]")
    expect(opened(made, "objects").locator("#left-out")).to_contain_text("leaves out")


def test_the_chart_joins_only_promoted_models_on_one_dev_set(finds, monkeypatch):
    scores = [(0.9, "new", True), (0.1, "new", False), (0.8, "new", True), (0.99, "old", True)]
    history = [
        Registration(
            f"v{at}",
            "2026-01-01",
            "fast",
            {},
            {"f1": f1, "dev": dev},
            "then" if passed else None,
            None if passed else "worse",
        )
        for at, (f1, dev, passed) in enumerate(scores)
    ]
    monkeypatch.setattr(Registry, "history", lambda self: history)
    finds.run("report")
    model = html.parse(finds.paths.report).getroot().get_element_by_id("model")
    assert model.xpath(".//text[not(@class)]/text()") == ["80.0", "90.0"]
    assert "99.0*" in model.text_content() and "refused" in model.text_content()


def test_mistakes_are_totalled_by_kind_and_the_differing_spans_marked():
    def record(*spans):
        return Record("abcdefghij", [Span(start, end, label, "") for start, end, label in spans])

    gold = record((0, 1, "A"), (1, 2, "A"), (2, 4, "A"), (5, 6, "A"))
    found = dev_mistakes([gold, gold], [record((0, 1, "A"), (1, 2, "B"), (3, 5, "A"), (8, 9, "A")), gold])
    assert dict(found["kinds"]) == {"wrong type": 1, "wrong ends": 1, "missed": 1, "not in the labels": 1}
    ((_, labels, model),) = found["mistakes"]
    assert [[piece.text for piece in side if piece.differs] for side in (labels, model)] == [
        ["b", "cd", "f"],
        ["b", "de", "i"],
    ]
