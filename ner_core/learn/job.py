"""What a learning stage is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.record_tables import read_records, write_records
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.segmentation import SegmenterConfig
from ner_core.corpus.units import text_keys
from ner_core.learn.recipes import Recipe
from ner_core.store.files import fingerprint

Progress = Callable[[str], None]
Report = dict[str, Any]
REPORT = "report.json"


@dataclass(frozen=True)
class Inputs:
    """Tables of sentences and a dictionary folder. Each is read when a stage first needs it."""

    lang: Lang
    train: Path
    dev: Path | None = None
    pools: Mapping[str, Path] = field(default_factory=dict)
    dictionary: Path | None = None
    segmenter: SegmenterConfig = field(default_factory=SegmenterConfig)

    @cached_property
    def gold(self) -> list[Record]:
        return read_records(self.train)

    @cached_property
    def held_out(self) -> list[Record]:
        return read_records(self.dev) if self.dev else []

    @cached_property
    def unlabelled(self) -> list[Record]:
        return [record for pool in self.pools.values() for record in read_records(pool)]

    @property
    def raw_text(self) -> list[Record]:
        """What pretraining reads: the pools or, where there are none, the labelled sentences."""
        return self.unlabelled or self.gold

    @cached_property
    def entries(self) -> Dictionary | None:
        return Dictionary.load(self.dictionary) if self.dictionary else None

    def with_labels(self, train: Sequence[Record], dev: Sequence[Record], folder: Path) -> "Inputs":
        """The same inputs with other labels, which are stored in `folder`."""
        return replace(self, train=_stored(train, folder), dev=_stored(dev, folder) if dev else None)

    def with_pools_free_of(self, records: Sequence[Record], folder: Path) -> "Inputs":
        banned, pools = text_keys([record.text for record in records], self.lang), {}
        for domain, path in self.pools.items():
            pool = read_records(path)
            allowed = ~np.isin(text_keys([record.text for record in pool], self.lang), banned)
            pools[domain] = _stored(list(compress(pool, allowed)), folder)
        return replace(self, pools=pools)


def _stored(records: Sequence[Record], folder: Path) -> Path:
    path = folder / f"{fingerprint([(record.text, record.spans) for record in records])}.parquet"
    if not path.exists():
        write_records(path, records)
    return path


@dataclass(frozen=True)
class Artifact:
    folder: Path
    version: str
    report: Report
    reused: bool


@dataclass(frozen=True)
class Run:
    """What one training run needs besides its data and settings."""

    seed: int = 0
    progress: Progress = lambda message: None
    checkpoint: Path | None = None


@dataclass(frozen=True)
class Job:
    inputs: Inputs
    recipe: Recipe
    run: Run
    partition: str | None
    folder: Path  # to write to
    card: Mapping[str, Any]  # for any model that the stage saves
    upstream: Mapping[str, Artifact]  # by stage; the last partition of one that has several
    earlier: Path | None  # the stage's previous partition or, for a stage that continues, its previous version
