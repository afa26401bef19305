"""The gate and the labels' coverage on the relics, through the stages of a real track.

`new-type` takes a type out of the labels and adds it back in a quarter of train. `nights` adds queued labels each
night, two batches of them poisoned. Tracks are kept in --work, so a second call trains nothing.
"""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchmarks.data import arguments
from benchmarks.tables import table
from benchmarks.usage import log
from ner_core import Record, Tagger
from ner_core.corpus.records import Span
from ner_core.corpus.splitting import split_record
from ner_core.formats.labels import read_labels
from ner_core.formats.texts import read_texts
from ner_core.learn.evaluation import Scores, evaluate, score, without_types
from ner_core.review.splits import piece_keys, places_among
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.engine import Engine
from ner_core.stages.review_queue import LABEL_STUDIO
from ner_core.stages.track import Track
from ner_core.store.files import remove
from ner_core.store.paths import TrackPaths

TYPES = ("CRD", "CRN", "MC", "UL")
RUNNING = "running"  # a domain of text as it comes, whose queue nobody labels
FIRST_LABELS, NIGHTS, BATCH, POISONED = 200, 30, 20, (10, 20)


@dataclass(frozen=True)
class Project:
    """A track with the recipe `fast`, whose labels are the files that `write` has put in train/ and dev/."""

    folder: Path
    config: dict[str, Any] = field(default_factory=dict)

    @property
    def track(self) -> Track:
        labels = {split: self.folder / split for split in ("train", "dev")}
        config = TrackConfig.checked(language="zh", recipe="fast", labels=labels, **self.config)
        return Track(config, TrackPaths(self.folder, "relics"))

    def start_over(self) -> None:
        """Only what was learned is kept."""
        paths = self.track.paths
        for path in (self.folder / "train", paths.models, paths.champion, paths.ledger):
            remove(path)

    def write(self, name: str, records: Sequence[Record]) -> None:
        (file := self.folder / f"{name}.jsonl").parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(json.dumps(record.to_json(), ensure_ascii=False) + "\n" for record in records), "utf-8")

    def run(self, last: str) -> dict[str, Any]:
        """By stage, the results of this one and all that it reads."""
        plan = plan_of(self.track)
        engine = Engine(plan)
        steps = plan.steps(*plan.leading_to(plan.by_name[last]))
        wanted = [step for step in steps if step.partition != RUNNING or step.stage.phase != "tag"]
        results = {step.stage.name: engine.update(step) for step in wanted}
        if not (check := results["labels"].checks["labels_agree"]).passed:
            log(check.message)
        log(results["champion"].decision)
        return results

    def tagger(self, version: str) -> Tagger:
        return Tagger.load(self.track.registry.folder(version), 1)


def _new_type_rows(work: Path, config: dict, train: list[Record], dev: list[Record]) -> Iterator[list[object]]:
    def trained(project: Project, **files: list[Record]) -> tuple[list[Record], bool]:
        """The candidate's tags of dev, and whether it was promoted."""
        for name, records in files.items():
            project.write(name.replace("_", "/"), records)
        results = project.run("champion")
        version = results["candidate"].version
        return list(project.tagger(version).stream(dev)), results["champion"].version == version

    def without(label: str, records: Sequence[Record]) -> list[Record]:
        return [without_types(record, [label]) for record in records]

    quarter, rest = train[: len(train) // 4], train[len(train) // 4 :]
    alone = score(dev, trained(Project(work / "quarter", config), train_new=quarter, dev_all=dev)[0])
    for label in ("MC", "CRN"):
        (project := Project(work / label, config)).start_over()
        before, _ = trained(project, train_old=without(label, train), dev_all=without(label, dev))
        after, promoted = trained(project, train_old=without(label, rest), train_new=quarter)
        others = (score(without(label, dev), without(label, found)).f1 for found in (before, after))
        yield [
            label,
            "yes" if promoted else "no",
            score(dev, after).by_type[label].f1,
            alone.by_type[label].f1,
            *others,
        ]


def _poisoned(record: Record) -> Record:
    """Every mention gets the next type."""

    def shifted(span: Span) -> Span:
        return span._replace(label=TYPES[(TYPES.index(span.label) + 1) % len(TYPES)])

    return replace(record, spans=list(map(shifted, record.spans)))


def _strictly_passes(candidate: Scores, champion: Scores) -> bool:
    """The first release's gate: no fall in F1, and none over 10 points in a type with 30 mentions."""
    falls = (one.f1 - candidate.by_type[label].f1 for label, one in champion.by_type.items() if one.support >= 30)
    return candidate.f1 >= champion.f1 and max(falls) <= 0.1


def _other_sentences(documents: Path, unseen: Sequence[Record]) -> list[Record]:
    """Of a tenth of the documents. None is among those that the champions are scored on."""
    sentences = [part for whole in list(read_texts(documents, "zh"))[::10] for part in split_record(whole, "zh")]
    scored = places_among(sentences, piece_keys(unseen, "zh")[0], "zh")
    return [Record(sentence.text) for place, sentence in enumerate(sentences) if place not in scored]


def _night_rows(
    work: Path, config: dict, train: list[Record], dev: list[Record], unseen: list[Record], documents: Path
) -> Iterator[list[object]]:
    """The strict gate judges the same candidates, which learned from the queues of this gate's champions."""
    pool = {record.text: record for record in train[FIRST_LABELS:]}
    sources = [{"files": work / f"{name}.jsonl"} for name in ("text", RUNNING)]
    own = {"sources": sources, "review": {"size": BATCH, "dev_size": 0}}
    (project := Project(work, config | own)).write("text", [Record(text) for text in pool])
    project.write(RUNNING, _other_sentences(documents, unseen))
    project.start_over()
    project.write("train/first", train[:FIRST_LABELS])
    project.write("dev/all", dev)
    on_dev, on_unseen, strict = dict[str, Scores](), dict[str, float](), ""
    for night in range(NIGHTS + 1):
        results = project.run("review_queue")
        candidate, champion = results["candidate"].version, results["champion"].version
        tagger = project.tagger(candidate)
        on_dev[candidate], on_unseen[candidate] = evaluate(tagger, dev), evaluate(tagger, unseen).f1
        strict = candidate if not strict or _strictly_passes(on_dev[candidate], on_dev[strict]) else strict
        yield [night, on_dev[candidate].f1, on_unseen[candidate], on_unseen[champion], on_unseen[strict]]
        tasks = [task["data"] for task in json.loads((results["review_queue"].path / LABEL_STUDIO).read_bytes())]
        batch = [Record(task["text"], pool[task.pop("text")].spans, task) for task in tasks]
        project.write(f"train/night-{night + 1}", list(map(_poisoned, batch)) if night + 1 in POISONED else batch)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("part", choices=["new-type", "nights"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, help="of each training run, in place of the recipe's")
    options = parser.parse_args()
    relics, work = options.data.resolve() / "relics", options.work.resolve() / options.part
    train, dev, running = (read_labels(relics / f"{name}.jsonl", "zh") for name in ("train", "dev", "running"))
    random.Random(options.seed).shuffle(train)
    steps = {"min_steps": options.steps, "max_steps": options.steps} if options.steps else {}
    config = {"seed": options.seed, "settings": {"training": steps}, "dictionaries": [relics / "catalogue.csv"]}
    if options.part == "new-type":
        head = ["type", "promoted", "its F1", "from the quarter alone", "other types before", "after"]
        table("A type that a quarter of train has", head, _new_type_rows(work, config, train, dev))
        return
    rows = list(_night_rows(work, config, train, dev, running, relics / "documents.jsonl.gz"))
    table("F1 by night", ["night", "candidate on dev", "on running text", "champion", "strict gate's"], rows)
    curves = {name: [row[column] for row in rows] for name, column in (("no gate", 2), ("this", 3), ("strict", 4))}
    summary = [
        (name, f1s[0], f1s[-1], max(max(f1s[: night + 1]) - f1 for night, f1 in enumerate(f1s)), len({*f1s}) - 1)
        for name, f1s in curves.items()
    ]
    table("On running text", ["gate", "start", "end", "deepest fall below its best", "promotions"], summary)


if __name__ == "__main__":
    main()
