"""A slow stage keeps its result until enough of what it learns from is new, or it has read what is now held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Record
from ner_core.learn.job import Inputs
from ner_core.review.splits import piece_keys
from ner_core.store.files import fingerprint

_FILE = "material.safetensors"


def _keys_of(values: Sequence[object]) -> Array:
    return np.unique(np.array([int(fingerprint(value), 16) for value in values], np.uint64))


class Syllabus(NamedTuple):
    """What a result was learned from, as sorted keys."""

    examples: Array  # sentences, with their labels if it read those
    sentences: Array  # all that it, or any result that it went on from, has read
    types: Array

    @property
    def version(self) -> str:
        return fingerprint([keys.sum(dtype=np.uint64) for keys in self])

    def changed_share(self, now: Syllabus) -> float:
        shared = np.intersect1d(self.examples, now.examples, assume_unique=True)
        return 1 - len(shared) / max(len(self.examples), len(now.examples), 1)

    def may_serve(self, now: Syllabus, held_out: Array) -> bool:
        return np.array_equal(self.types, now.types) and not np.isin(held_out, self.sentences).any()

    def after(self, earlier: Syllabus) -> Syllabus:
        return self._replace(sentences=np.union1d(self.sentences, earlier.sentences))

    def save(self, folder: Path) -> None:
        save_file(self._asdict(), folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Syllabus:
        return cls(**load_file(folder / _FILE))


@dataclass(frozen=True)
class Standing:
    learns_from: Literal["text", "labels"]
    refresh: float  # the share of that which must be new
    continues: bool = False  # it goes on from its last result

    def syllabus(self, inputs: Inputs) -> Syllabus:
        def sentence_keys(records: Sequence[Record]) -> Array:
            return np.unique(piece_keys(records, inputs.lang)[0])

        if self.learns_from == "text":
            sentences = sentence_keys(inputs.raw_text)
            return Syllabus(sentences, sentences, _keys_of([]))
        examples = _keys_of([(record.text, record.spans, *record.uncovered) for record in inputs.gold])
        types = _keys_of([*{span.label for record in inputs.gold for span in record.spans}])
        return Syllabus(examples, sentence_keys(inputs.gold), types)
