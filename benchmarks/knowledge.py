"""How right the object table and the linking are on real text, and what the results cost.

It takes trained models, and reads with their quick tagger alone. Rules were written with the first half of each
labelled set in view; of the second, the totals were seen.
"""

import gzip
import json
import shutil
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from benchmarks.data import arguments
from benchmarks.tables import table
from benchmarks.usage import cpu_seconds, log, peak_megabytes
from ner_core.corpus.splitting import sentence_bounds
from ner_core.results.linking.linkers import Linkers
from ner_core.results.linking.periods import Periods
from ner_core.results.links import linked_mentions
from ner_core.results.names import Names
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.engine import Engine
from ner_core.stages.gate import ChampionResult
from ner_core.stages.plan import Plan
from ner_core.stages.stage import Work, stage
from ner_core.stages.track import Track
from ner_core.store.digests import content_version
from ner_core.store.paths import TrackPaths
from ner_core.store.shards import ID

TAGGING = ("pages", "documents", "sentences", "champion", "entities")
RESULTS = ("links", "proposals", "tables", "graph", "report_content", "report")
COLUMNS = {"name": "CRN", "dynasty": "CRD", "find_spot": "UL", "museum": "MC"}
RELICS = {"language": "zh", "links": {"CRD": "periods", "UL": "places"}}
NEWS = {"language": "vi", "links": {"PER": "people", "ORG": "organisations"}}
Row = dict[str, Any]


def rows_in(file: Path) -> list[Row]:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as stream:
        return [json.loads(line) for line in stream]


def half_of(id: str) -> int:
    return zlib.crc32(id.encode()) // 32 % 2


def write_domains(folder: Path, domains: Mapping[str, Iterable[Row]]) -> None:
    for domain, rows in domains.items():
        (folder / "texts" / domain).mkdir(parents=True, exist_ok=True)
        (folder / "texts" / domain / "all.jsonl").write_text("\n".join(map(json.dumps, rows)))


def engine_of(folder: Path, model: Path, settings: Row) -> Engine:
    """Over the folder's `texts`, with the given model as the champion."""
    source = {"files": folder / "texts", "columns": settings.get("columns", {})}
    config = {"recipe": "fast", "careful_characters": 0, "sources": [source]} | {
        key: settings[key] for key in settings.keys() - {"columns"}
    }
    track = Track(TrackConfig.model_validate(config), TrackPaths(folder / "data", folder.name))
    version = content_version(model)

    @stage("gate", code=1, settings=lambda _: version)
    def champion(work: Work) -> ChampionResult:
        shutil.copytree(model, track.registry.folder(version), dirs_exist_ok=True)
        return ChampionResult(version=version, summary="", decision="", inputs={})

    stages = plan_of(track).by_name | {"champion": champion}
    return Engine(Plan(track, [stages[name] for name in (*TAGGING, *RESULTS)]))


def _update(folder: Path, model: Path, settings: Row, names: Iterable[str]) -> dict[str, float]:
    engine, seconds = engine_of(folder, model, settings), {}
    for name in names:
        began = cpu_seconds()
        for step in engine.plan.steps(engine.plan.by_name[name]):
            engine.update(step)
        seconds[name] = cpu_seconds() - began
    return seconds | {"megabytes": peak_megabytes()}


def run(folder: Path, model: Path, settings: Row) -> dict[str, float]:
    """The CPU seconds of each stage of the results, and their peak memory, in a process of their own."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        pool.submit(_update, folder, model, settings, TAGGING).result()
        cost = pool.submit(_update, folder, model, settings, RESULTS).result()
    log(f"{folder.name}: {cost}")
    return cost


def results_of(folder: Path) -> Path:
    return TrackPaths(folder / "data", folder.name).results


def forget_results(folder: Path) -> None:
    """So that they are made by the present code. The tags are kept."""
    for made in ("links", "proposals", "results", ".pieces"):
        shutil.rmtree(results_of(folder).parent / made, ignore_errors=True)


def relic_domains(documents: list[Row], copies: int = 1) -> dict[str, list[Row]]:
    """Each further copy has other ids, a date and sentences of its own. Its names are the same."""
    domains: dict[str, list[Row]] = {"collection": [], "museums": []}
    for copy in range(copies):
        for number, row in enumerate(documents):
            own = {"id": f"{row['id']}-{copy}", "text": row["text"].replace("。", f"{copy}。")}
            own["published"] = str(date(2020, 1, 1) + timedelta(number % 1000))
            domains["museums" if row["source"] == "registry" else "collection"].append(row | own if copy else row)
    return domains


def object_scores(objects: pd.DataFrame, gold: list[Row]) -> list[object]:
    """A find-spot is right if it holds the labelled one or lies within it."""
    cells, counts = objects.astype(object).fillna("").set_index(ID), Counter[str]()
    for row in gold:
        found, spot = cells.loc[row["id"]], row["find_spot"]
        right = bool(spot and found.find_spot and (spot in found.find_spot or found.find_spot in spot))
        counts.update(spots=bool(spot), filled=bool(found.find_spot), right=right, exact=found.find_spot == spot)
        counts.update(province=right and found.find_spot_path.startswith(row["province"] or "?"))
        if row["period"] and (period := Periods().link_alone(row["period"]).entity):
            counts.update(dynasty=found.dynasty_path.split("/")[0] == period.id.split("/")[0])
        counts.update(periods=bool(row["period"]))
    shares = [
        ("right", "filled"),
        ("right", "spots"),
        ("exact", "right"),
        ("province", "right"),
        ("dynasty", "periods"),
    ]
    return [
        f"{100 * counts[part] / max(counts[whole], 1):.1f} ({counts[part]}/{counts[whole]})" for part, whole in shares
    ]


def objects_rows(work: Path, model: Path, documents: list[Row], gold: list[Row]) -> Iterator[list[object]]:
    halves = [[row for row in gold if half_of(row["id"]) == half] for half in (0, 1)]
    settings = RELICS | {"objects": {"columns": COLUMNS, "domains": ["collection"]}}
    write_domains(folder := work / "relics", relic_domains(documents))
    forget_results(folder)
    run(folder, model, settings)
    objects = pd.read_parquet(results_of(folder) / "objects.parquet")
    for name, rows in (("first half", halves[0]), ("second half", halves[1]), ("both", gold)):
        yield [f"no fields: {name}", *object_scores(objects, rows)]

    given = {row["id"]: {"dynasty": row["period"], "find_spot": row["find_spot"]} for row in halves[0]}
    ids = {row["id"] for row in gold}
    write_domains(
        folder := work / "fields",
        {"collection": [row | given.get(row["id"], {}) for row in documents if row["id"] in ids]},
    )
    forget_results(folder)
    run(folder, model, settings | {"columns": {"fields": {"dynasty": "dynasty", "find_spot": "find_spot"}}})
    yield [
        "the first half as fields: second half",
        *object_scores(pd.read_parquet(results_of(folder) / "objects.parquet"), halves[1]),
    ]


def pair_counts(dantri: Path, article: Row) -> Counter[tuple[bool, bool, bool]]:
    """Pairs of labelled mentions of people: whether they are one person, are linked as one, and are spelled alike."""
    text = (dantri / article["file"]).read_bytes().decode()
    spans = [
        {ID: "", "part": "text", "labelled": True, "text": text[one["start"] : one["end"]]} | one
        for one in article["spans"]
    ]
    if not (people := [one for one in spans if one["label"] == "PER"]):
        return Counter()
    sentences = [
        {ID: "", "part": "text", "start": a, "text": text[a:b], "key": 1} for a, b in sentence_bounds(text, "vi")
    ]
    linkers = Linkers.of({"PER": "people"}, Names([], "vi"))
    linked = linked_mentions(pa.Table.from_pylist(people), pa.Table.from_pylist(sentences), linkers, "").to_pylist()
    return Counter(
        tuple(a[key] == b[key] for key in ("person", "entity_id", "text")) for a, b in combinations(linked, 2)
    )


def pair_scores(dantri: Path, articles: list[Row]) -> list[float]:
    pairs = sum((pair_counts(dantri, article) for article in articles), Counter())
    same = sum(count for pair, count in pairs.items() if pair[0])
    found = [[(pair[0], count) for pair, count in pairs.items() if pair[at]] for at in (1, 2)]
    return [2 * sum(count for right, count in one if right) / (same + sum(count for _, count in one)) for one in found]


def show_commonest(work: Path, model: Path, dantri: Path, domains: list[str]) -> None:
    """For a reader to judge."""
    texts = {
        name: [{"id": f.stem, "text": f.read_text("utf-8")} for f in sorted((dantri / name).glob("*.txt"))]
        for name in domains
    }
    write_domains(folder := work / "news", texts)
    forget_results(folder)
    run(folder, model, NEWS)
    counts = pd.read_parquet(results_of(folder) / "counts.parquet")
    for (domain, label), rows in counts[counts.label.isin(NEWS["links"])].groupby(["domain", "label"]):
        print(f"\n{domain} {label}:", "; ".join(f"{row.name} {row.mentions}" for row in rows[:20].itertuples()))


def browser_rows(report: Path) -> Iterator[list[object]]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context(offline=True).new_page()
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def timed(action: Callable[[], object]) -> list[str]:
            """By the clock, and in CPU time of the page's process, which other work does not lengthen."""
            before = time.perf_counter(), _process_time(devtools)
            action()
            return [f"{time.perf_counter() - before[0]:.2f}", f"{_process_time(devtools) - before[1]:.2f}"]

        opened = timed(lambda: (page.goto(report.absolute().as_uri()), page.wait_for_selector("body.ready")))
        yield [f"open {report.stat().st_size / 1e6:.1f} MB", *opened]
        page.wait_for_timeout(1000)  # a reader's first keystroke
        for phrase in ("首都博物馆", "故宫博物院", "的"):
            seconds = timed(partial(page.evaluate, _SEARCH, phrase))
            yield [f"search {phrase}: {page.inner_text('#found')}", *seconds]


def _process_time(devtools: Any) -> float:
    return next(
        one["value"] for one in devtools.send("Performance.getMetrics")["metrics"] if one["name"] == "ProcessTime"
    )


_SEARCH = """(phrase) => {
  search.value = phrase;
  search.dispatchEvent(new Event("input", { bubbles: true }));
  return document.body.offsetHeight;
}"""


def cost_rows(work: Path, model: Path, documents: list[Row], copies: int) -> Iterator[list[object]]:
    folder, domains = work / f"relics-{copies}", relic_domains(documents, copies)
    settings = RELICS | {"objects": {"columns": COLUMNS, "domains": ["collection"]}}
    forget_results(folder)
    for name in (f"{copies * len(documents):,} documents", "one more"):
        write_domains(folder, domains)
        *seconds, megabytes = run(folder, model, settings).values()
        yield [name, *(f"{one:.2f}" for one in (*seconds, sum(seconds))), megabytes]
        domains["collection"].append({"id": "new", "title": "兽面纹铜鼎", "text": "商代。1976年河南安阳殷墟出土。"})


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="+", choices=["objects", "browser", "cost", "people", "commonest"])
    parser.add_argument("--model", type=Path, help="a relic model or, for `commonest`, a Vietnamese one")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10], help="of the relic corpus, for `cost`")
    parser.add_argument("--domains", nargs="+", default=["the-gioi", "phap-luat", "the-thao"], help="for `commonest`")
    options = parser.parse_args()
    work, model, relics = options.work.absolute(), options.model and options.model.absolute(), options.data / "relics"
    documents = rows_in(relics / "documents.jsonl.gz")
    if "objects" in options.parts:
        head = ["objects", "find-spot precision", "recall", "exact", "province", "dynasty"]
        table("The object table", head, objects_rows(work, model, documents, rows_in(relics / "objects.jsonl")))
    if "browser" in options.parts:
        table(
            "The report of `objects`",
            ["in Chromium", "seconds", "CPU seconds"],
            browser_rows(results_of(work / "relics") / "report.html"),
        )
    if "cost" in options.parts:
        rows = (row for copies in options.copies for row in cost_rows(work, model, documents, copies))
        table("CPU seconds", ["work", *RESULTS, "all", "peak MB"], rows)
    if "people" in options.parts:
        articles = rows_in(options.data / "dantri/running.jsonl")
        halves = {"first half": articles[::2], "second half": articles[1::2], "both": articles}
        rows = ([name, *pair_scores(options.dantri, own)] for name, own in halves.items())
        table("F1 of pairs of mentions of one person", ["articles", "linked", "same spelling"], rows)
    if "commonest" in options.parts:
        show_commonest(work, model, options.dantri, options.domains)


if __name__ == "__main__":
    main()
