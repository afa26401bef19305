"""What a night with little to do costs, in a small project and a large one: `evertag run`, from start to exit.

The documents are the relic ones, numbered so that each is distinct. Training is cut short, since no timed night trains.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from benchmarks.data import arguments
from benchmarks.tables import table
from benchmarks.usage import cpu_seconds, log
from ner_core.crawl.sites import site_named
from ner_core.formats.documents import read_documents
from pipelines.demo.server import SampleSites
from pipelines.project import CONFIG_NAME, create_project

_ROUNDS = 5
_FEW_DOMAINS, _MANY_DOMAINS, _DOCUMENTS_A_DOMAIN = 2, 30, 100


def _night(project: Path) -> float:
    began = cpu_seconds()
    command = [sys.executable, "-c", "from pipelines.cli import main; main()", "run", "--project", project]
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(ended.stderr)
    return cpu_seconds() - began


def _project(folder: Path, relics: Path, **changes: Any) -> Path:
    """The demo's relics track with the real labels, after its first night."""
    if not (folder / CONFIG_NAME).exists():
        create_project(folder, demo=True)
    track = yaml.safe_load(Path("pipelines/templates/demo.yaml").read_bytes())["tracks"]["relics"]
    track |= {"recipe": "fast", "settings": {"training": {"max_steps": 300, "checks": 1}}, **changes}
    track["labels"] = {split: str(relics / f"{split}.jsonl") for split in ("train", "dev")}
    track["objects"] = {"columns": track["objects"]["columns"]}
    (folder / CONFIG_NAME).write_text(yaml.safe_dump({"tracks": {"relics": track}}), "utf-8")
    log(f"{folder.name}: the first night took {_night(folder):.0f} CPU s")
    return folder


def _rows(relics: Path) -> Iterator[str]:
    for number, document in enumerate(cycle(read_documents(relics / "documents.jsonl.gz", "zh"))):
        row = {"id": str(number), "title": document.title, "text": f"{document.text}\n这是第{number}件藏品的说明。"}
        yield json.dumps(row, ensure_ascii=False) + "\n"


def _compared(title: str, nights: Sequence[Callable[[], float]]) -> Sequence[object]:
    """Small and large take turns, since a shared machine's pace drifts."""
    small, large = map(median, zip(*([night() for night in nights] for _ in range(_ROUNDS)), strict=True))
    return title, f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}"


def _file_domains(work: Path, relics: Path, domains: int) -> Callable[[], float]:
    folder, rows = work / f"files-{domains}", _rows(relics)
    for number in range(domains):
        (own := folder / "texts" / f"hall-{number}").mkdir(parents=True, exist_ok=True)
        (own / "rows.jsonl").write_text("".join(islice(rows, _DOCUMENTS_A_DOMAIN)), "utf-8")
    _project(folder, relics, sources=[{"files": "texts"}])
    return lambda: _night(folder)


def _crawled_domains(work: Path, relics: Path, domains: int, sites: SampleSites) -> Callable[[], float]:
    """Each domain is the sample museum's collection."""
    shutil.rmtree(folder := work / f"crawled-{domains}", ignore_errors=True)
    section = site_named("chnmuseum").section("collection").model_dump(mode="json", exclude_none=True)
    names = [f"hall-{number}" for number in range(domains)]
    overrides = {"base_url": sites.urls["chnmuseum"], "sections": dict.fromkeys(names, section)}
    _project(folder, relics, sources=[{"site": "chnmuseum", "domains": names, "overrides": overrides}])
    return lambda: _night(folder)


def _one_more(work: Path, relics: Path, documents: int) -> Callable[[], float]:
    folder, rows = work / f"documents-{documents}", _rows(relics)
    folder.mkdir(parents=True, exist_ok=True)
    (file := folder / "rows.jsonl").write_text("".join(islice(rows, documents)), "utf-8")
    _project(folder, relics, sources=[{"files": file.name}])

    def night() -> float:
        with file.open("a", encoding="utf-8") as appended:
            appended.write(next(rows))
        return _night(folder)

    return night


def main() -> None:
    parser, cases = arguments(__doc__), ["files", "crawled", "documents"]
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--documents", type=int, nargs=2, default=[10_000, 100_000])
    options = parser.parse_args()
    work, relics, counts = options.work / "nights", options.data.resolve() / "relics", (_FEW_DOMAINS, _MANY_DOMAINS)

    def rows() -> Iterator[Sequence[object]]:
        sizes = "{} and {} domains".format(*counts)
        if "files" in options.cases:
            yield _compared(f"unchanged, {sizes} of files", [_file_domains(work, relics, n) for n in counts])
        if "crawled" in options.cases:
            with SampleSites() as sites:
                nights = [_crawled_domains(work, relics, n, sites) for n in counts]
                yield _compared(f"unchanged, {sizes} of a site", nights)
        if "documents" in options.cases:
            title = "one more document among {:,} and {:,}".format(*options.documents)
            yield _compared(title, [_one_more(work, relics, n) for n in options.documents])

    table("CPU seconds, the median of five", ["night", "small", "large", "ratio"], rows())


if __name__ == "__main__":
    main()
