"""What a learning stage is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.languages.language import SegmenterConfig
from ner_core.corpus.record_tables import read_records
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.segmentation import Segmenter
from ner_core.errors import EvertagError
from ner_core.learn.outcomes import Outcome
from ner_core.learn.recipes import Recipe
from ner_core.progress import Progress

OUTCOME = "outcome.json"


class NoEncoderError(EvertagError):
    """A stage cannot get its pretrained encoder. Later stages do without it."""


@dataclass(frozen=True)
class Inputs:
    """Tables of sentences and a dictionary folder. Each is read when a stage first needs it."""

    lang: Lang
    train: Path
    dev: Path | None = None
    pools: Mapping[str, Path] = field(default_factory=dict)
    dictionary: Path | None = None
    segmenter: SegmenterConfig = field(default_factory=SegmenterConfig)

    def read(self, table: Path) -> list[Record]:
        """Words are stored as they are found with no dictionary, so that a new entry outdates none of them."""
        records = read_records(table)
        words = [record.words for record in records if record.words]
        if not (words and self.entries):
            return records
        segmenter = Segmenter(self.lang, self.segmenter, self.entries)
        whole = segmenter.with_entries_whole([record.text for record in records], words)
        return [replace(record, words=own) for record, own in zip(records, whole, strict=True)]

    @cached_property
    def gold(self) -> list[Record]:
        return self.read(self.train)

    @cached_property
    def held_out(self) -> list[Record]:
        return self.read(self.dev) if self.dev else []

    @cached_property
    def unlabelled(self) -> list[Record]:
        return [record for pool in self.pools.values() for record in self.read(pool)]

    @property
    def raw_text(self) -> list[Record]:
        """What pretraining reads: the pools or, where there are none, the labelled sentences."""
        return self.unlabelled or self.gold

    @cached_property
    def entries(self) -> Dictionary | None:
        return Dictionary.load(self.dictionary) if self.dictionary else None


class Artifact(NamedTuple):
    """What a learning stage made. Its folder never changes, so a cache goes beside it, as VERSION.anything."""

    folder: Path
    outcome: Outcome

    @property
    def version(self) -> str:
        return self.folder.name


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
    partition: str
    folder: Path  # to write to
    card: Mapping[str, Any]  # for any model that the stage saves
    upstream: Mapping[str, Artifact]  # by stage, but none that was unavailable; the last partition of one with several
    earlier: Artifact | None  # the stage's previous partition or, for a stage that continues, its previous version
