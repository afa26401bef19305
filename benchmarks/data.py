"""The data sets, prepared by the pipeline's own stages in a work folder, so that every benchmark resumes."""

import argparse
import math
import random
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from ner_core.learn.learner import Learner

from benchmarks.usage import cpu_seconds
from ner_core import Record, Tagger
from ner_core.corpus.records import Lang
from ner_core.corpus.splitting import split_record
from ner_core.formats.labels import read_labels
from ner_core.learn.job import Inputs
from ner_core.learn.recipes import recipe_named
from ner_core.learn.selection import sample_pool
from ner_core.stages.config import TrackConfig
from ner_core.stages.learning import current_lesson
from ner_core.stages.track import Track
from ner_core.stages.training import prepare_inputs
from ner_core.store.files import read_json, write_json
from ner_core.store.paths import TrackPaths
from ner_core.tagging.features import Featurizer

SPEED_CHARACTERS = {"zh": 1_000_000, "vi": 2_500_000}


def log(message: str) -> None:
    print(f"[{cpu_seconds():.0f} CPU s] {message}", file=sys.stderr, flush=True)


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds relics/ and resume/")
    parser.add_argument("--vlsp", type=Path, help="holds VLSP 2018's train and dev folders")
    parser.add_argument("--dantri", type=Path, help="holds a folder of articles for each domain")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="kept between runs")
    return parser


@dataclass(frozen=True)
class DataSet:
    """`scored` is only ever scored. Neither it nor `train` is in the pools."""

    name: str
    train: list[Record]
    scored: list[Record]
    inputs: Inputs
    work: Path

    @property
    def lang(self) -> Lang:
        return self.inputs.lang

    def sentences(self, records: Sequence[Record]) -> list[Record]:
        return [sentence for record in records for sentence in split_record(record, self.lang)]

    def segmented(self) -> "DataSet":
        """With the words of the scored records found once, for the many models that will read them."""
        featurizer = Featurizer(self.lang, ("word",), dictionary=self.inputs.entries)
        return replace(self, scored=list(featurizer.sentences(self.scored).records))

    def learner(
        self,
        recipe: str,
        train: Sequence[Record],
        dev: Sequence[Record] = (),
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> Learner:
        chosen = recipe_named(recipe, settings)
        pools = self.inputs.pools if chosen.uses_pool else {}
        inputs = replace(self.inputs, pools=pools).with_labels(self.sentences(train), self.sentences(dev), self.work)
        return Learner(inputs, chosen, self.work / "models", seed, log)

    def training_seconds(self, learner: Learner) -> dict[str, float]:
        """Each stage's CPU time, as noted when it was made here."""
        seconds = dict.fromkeys(learner.stages, 0.0)
        for name, partition in ((one, key) for one in learner.stages for key in learner.partitions(one)):
            began, made = cpu_seconds(), learner.ensure(name, partition)
            note = self.work / "seconds" / f"{made.version}.json"
            if not made.reused:
                write_json(note, {"seconds": cpu_seconds() - began})
            seconds[name] += read_json(note)["seconds"] if note.exists() else math.nan
        return seconds

    def unseen_text(self, characters: int) -> list[str]:
        """The far end of the pool, which a student reads last or not at all."""
        texts = [record.text for record in sample_pool(self.inputs, sys.maxsize)][::-1]
        return [text for text, size in zip(texts, accumulate(map(len, texts)), strict=True) if size <= characters]

    def predictions(self, learner: Learner, stage: str = "candidate") -> list[Record]:
        return list(Tagger.load(learner.ensure(stage).folder, 1).stream(self.scored))


def _prepared(name: str, lang: Lang, train: Path, scored: Path, work: Path, **more: Any) -> DataSet:
    labels = {"test": [train.resolve(), scored.resolve()]}
    config = TrackConfig.model_validate({"language": lang, "recipe": "scrner", "labels": labels, **more})
    track = Track(config, TrackPaths(work, name))
    prepare_inputs(track)
    inputs = current_lesson(track).inputs
    return DataSet(name, read_labels(train, lang), read_labels(scored, lang), inputs, work / f"{name}-runs")


def relics(options: argparse.Namespace, dictionary: bool = True) -> DataSet:
    folder = options.data.resolve() / "relics"
    data = _prepared(
        "relics",
        "zh",
        folder / "train.jsonl",
        folder / "dev.jsonl",
        options.work,
        sources=[{"files": folder / "documents.jsonl.gz"}],
        dictionaries=[folder / name for name in ("catalogue.csv", "museums.txt", "era-codes.csv")],
    )
    return data if dictionary else replace(data, inputs=replace(data.inputs, dictionary=None))


def resume(options: argparse.Namespace) -> DataSet:
    folder = options.data / "resume"
    return _prepared("resume", "zh", folder / "train.char.bmes", folder / "test.char.bmes", options.work)


def vlsp(options: argparse.Namespace) -> DataSet:
    if not options.vlsp:
        sys.exit("Give --vlsp; docs/benchmarks.md says where the data is.")
    train, dev = (next(options.vlsp.glob(f"*-{split}*")) for split in ("train", "dev"))
    sources = []
    if options.dantri:
        domains = sorted(folder.name for folder in options.dantri.glob("*/") if folder.name != "urls")
        sources.append({"files": options.dantri.resolve(), "domains": domains})
    return _prepared("vlsp", "vi", train, dev, options.work, sources=sources)


def split_off(records: Sequence[Record], count: int, seed: int = 0) -> tuple[list[Record], list[Record]]:
    """`count` random records and the rest. Records come by document, or else in runs of 30."""
    groups = [record.extra.get("doc", place // 30) for place, record in enumerate(records)]
    distinct = list(dict.fromkeys(groups))
    turn = dict(zip(random.Random(seed).sample(distinct, len(distinct)), range(len(distinct)), strict=True))
    order = sorted(range(len(records)), key=lambda place: turn[groups[place]])
    return [records[place] for place in sorted(order[:count])], [records[place] for place in sorted(order[count:])]
