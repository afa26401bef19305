"""Time and peak memory of each stage on Dantri articles, stored as the pages of one domain, and the cost of one more.

The pool is not capped, though mining is. Training is cut to a few steps, since its budget is fixed.
"""

import html
import random
import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.data import arguments
from benchmarks.tables import table
from benchmarks.usage import cpu_seconds, log, peak_megabytes
from ner_core.corpus.splitting import sentence_bounds
from ner_core.crawl.store import Page, PageStore
from ner_core.stages.all_stages import plan_of
from ner_core.stages.engine import Engine
from ner_core.stages.track import Track
from pipelines.project import CONFIG_NAME, create_project, load_project

_DOMAIN = "thoi-su"


class Cost(NamedTuple):
    seconds: float
    megabytes: int


def _run(project: Path, stage: str) -> Cost:
    plan = load_project(project).plans["news"]
    engine, began = Engine(plan), cpu_seconds()
    for step in plan.steps(plan.by_name[stage]):
        engine.update(step)
    return Cost(cpu_seconds() - began, peak_megabytes())


def measure(project: Path, stage: str) -> Cost:
    """In a new process, so that the peak is this stage's own."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        cost = pool.submit(_run, project, stage).result()
    log(f"{project.name} {stage}: {cost}")
    return cost


def pages(dantri: Path) -> Iterator[tuple[Page, int]]:
    """Each article as a page in Dantri's layout, with its number of sentences."""
    files = sorted(file for file in dantri.glob("*/*.txt") if file.parent.name != "urls")
    for number, file in enumerate(random.Random(0).sample(files, len(files))):
        text, id = file.read_text("utf-8"), f"20240101{number:09}"
        body = "".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines())
        page = f'<meta charset="utf-8"><div data-slot="content">{body}</div>'.encode()
        url = f"https://dantri.com.vn/{_DOMAIN}/bai-{id}.htm"
        yield Page(id, url, page, date(2024, 1, 1)), len(sentence_bounds(text, "vi"))


def new_track(project: Path, recipe: str) -> Track:
    shutil.rmtree(project, ignore_errors=True)
    create_project(project, demo=True)
    track = yaml.safe_load((project / CONFIG_NAME).read_bytes())["tracks"]["news"]
    track |= {"recipe": recipe, "settings": {"training": {"max_steps": 150, "checks": 1}}, "pool": {"size": 10**7}}
    track["sources"][0]["domains"] = [_DOMAIN]
    (project / CONFIG_NAME).write_text(yaml.safe_dump({"tracks": {"news": track}}), "utf-8")
    return load_project(project).tracks["news"]


def build(project: Path, recipe: str, dantri: Path, sentences: int) -> tuple[dict[str, Cost], dict[str, Cost]]:
    """The cost of each stage from nothing, and of those that a night runs for one more page."""
    track, articles = new_track(project, recipe), pages(dantri)
    store = PageStore(track.paths.pages(_DOMAIN))
    while sentences > 0:
        page, count = next(articles)
        store.add(page)
        sentences -= count
    whole = {stage: measure(project, stage) for stage in (one.name for one in plan_of(track).stages)}
    store.add(next(articles)[0])
    return whole, {stage: measure(project, stage) for stage in whole}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--recipe", default="deeplml")
    parser.add_argument("--sentences", type=int, nargs=2, default=[25_000, 250_000])
    options = parser.parse_args()
    if not options.dantri:
        parser.error("give --dantri")
    built = [build(options.work / f"scale-{n}", options.recipe, options.dantri, n) for n in options.sentences]
    sizes = [f"{size:,}" for size in options.sentences]
    head = ["stage", *(f"CPU s, {size}" for size in sizes), "ratio", *(f"peak MB, {size}" for size in sizes)]
    for title, (small, large) in zip(("From nothing", "One more page"), zip(*built, strict=True), strict=True):
        for costs in (small, large):
            costs["all"] = Cost(sum(cost.seconds for cost in costs.values()), max(c.megabytes for c in costs.values()))
        rows = (
            (stage, f"{a.seconds:.1f}", f"{b.seconds:.1f}", f"{b.seconds / a.seconds:.1f}", a.megabytes, b.megabytes)
            for stage, a, b in zip(small, small.values(), large.values(), strict=True)
        )
        table(title, head, rows)


if __name__ == "__main__":
    main()
