"""The data sets, prepared by the pipeline's own stages in a work folder, so that every benchmark resumes."""

import argparse
import json
import random
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from benchmarks.learner import Learner
from ner_core import Record, Tagger
from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Lang
from ner_core.corpus.splitting import split_record
from ner_core.formats.labels import read_labels
from ner_core.learn.job import Inputs
from ner_core.learn.selection import sample_pool
from ner_core.review.settings import LabelFiles
from ner_core.review.splits import read_splits
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.stage import Stage
from ner_core.stages.track import Track
from ner_core.stages.training import with_splits
from ner_core.store.files import fingerprint
from ner_core.store.paths import TrackPaths
from ner_core.tagging.features import Featurizer

SPEED_CHARACTERS = {"zh": 1_000_000, "vi": 2_500_000}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds relics/ and resume/")
    parser.add_argument("--vlsp", type=Path, help="holds VLSP 2018's train and dev folders")
    parser.add_argument("--dantri", type=Path, help="holds a folder of articles for each domain")
    parser.add_argument("--conll", type=Path, help="holds CoNLL-2003's eng.train, eng.testa and eng.testb")
    parser.add_argument("--reuters", type=Path, help="holds Reuters-21578's reut2-*.sgm")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="kept between runs")
    return parser


@dataclass(frozen=True)
class DataSet:
    """`scored` is only ever scored. Neither it nor `train` is in the pools."""

    name: str
    lang: Lang
    train: list[Record]
    scored: list[Record]
    held_out: Array  # the keys of both
    config: Mapping[str, Any]  # of its sources and dictionaries
    work: Path
    changed_stages: Sequence[Stage] = ()  # in place of the pipeline's of the same name

    @cached_property
    def inputs(self) -> Inputs:
        """The dictionary and the pools, with their words."""
        return self.learner("scrner", self.train[:100]).inputs

    def sentences(self, records: Sequence[Record]) -> list[Record]:
        return [sentence for record in records for sentence in split_record(record, self.lang)]

    def segmented(self) -> DataSet:
        """With the words of the scored records found once, for the many models that will read them."""
        featurizer = Featurizer(self.lang, ("word",), dictionary=self.inputs.entries)
        return replace(self, scored=list(featurizer.sentences(self.scored).records))

    def _file_of(self, records: Sequence[Record]) -> Path | None:
        lines = "".join(json.dumps(record.to_json(), ensure_ascii=False) + "\n" for record in records)
        if not (file := self.work / "given" / f"{fingerprint(lines)}.jsonl").exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(lines, "utf-8")
        return file if records else None

    def learner(
        self,
        recipe: str,
        train: Sequence[Record],
        dev: Sequence[Record] = (),
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> Learner:
        labels = {"train": self._file_of(train), "dev": self._file_of(dev)}
        chosen = {"recipe": recipe, "settings": settings or {}, "seed": seed, "labels": labels, "pool": {"refresh": 0}}
        chosen["pool"] |= self.config.get("pool", {})
        config = TrackConfig.checked(language=self.lang, **{**self.config, **chosen})
        config = config if config.learning_recipe.uses_pool or not train else config.without_sources()
        plan = plan_of(Track(config, TrackPaths(self.work.parent, self.work.name)))
        changed = {stage.name: stage for stage in self.changed_stages}
        plan = replace(plan, stages=[changed.get(stage.name, stage) for stage in plan.stages])
        # The same sentences are held out whatever the labels, so that all runs share their pools and pretraining.
        splits = replace(read_splits(config.labels, self.lang), held_out=self.held_out)
        return Learner(with_splits(plan, splits, labels))

    def unseen_text(self, characters: int) -> list[str]:
        """The far end of the pool, which a student reads last or not at all."""
        texts = [record.text for record in sample_pool(self.inputs, sys.maxsize)][::-1]
        return [text for text, size in zip(texts, accumulate(map(len, texts)), strict=True) if size <= characters]

    def predictions(self, learner: Learner, stage: str = "candidate") -> list[Record]:
        return list(Tagger.load(learner.ensure(stage).folder, 1).stream(self.scored))


def _prepared(name: str, lang: Lang, train: Path, scored: Path, work: Path, **config: Any) -> DataSet:
    held_out = read_splits(LabelFiles(test=(train, scored)), lang).held_out
    records = read_labels(train, lang), read_labels(scored, lang)
    return DataSet(name, lang, *records, held_out, config, work.resolve() / name)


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
    return data if dictionary else replace(data, config={**data.config, "dictionaries": ()})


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
