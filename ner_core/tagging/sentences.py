"""Sentences laid end to end as arrays, and padded batches drawn from them."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from ner_core.corpus.hashing import Array, run_keys, scramble
from ner_core.corpus.phrases import Matches
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.units import Units, units_of

_UNITS_PER_SENTENCE = 128  # a training batch of longer sentences holds fewer


@dataclass(frozen=True)
class Sentences:
    """The views of some records that features share. The word views need each record's `words`."""

    records: Sequence[Record]
    lang: Lang

    @cached_property
    def units(self) -> Units:
        return units_of([record.text for record in self.records], self.lang)

    @cached_property
    def cased(self) -> Units:
        return self.units.cased()

    @cached_property
    def _segmented_word(self) -> Array:
        ends = [(owner << 32) + end for owner, r in enumerate(self.records) for end in (r.words or [()])[0]]
        return np.searchsorted(ends, (self.units.owners << 32) + self.units.starts, "right")

    @cached_property
    def word_bounds(self) -> Array:
        """Word i holds units `word_bounds[i]:word_bounds[i + 1]`."""
        opens = (np.diff(self._segmented_word, prepend=-1) > 0) | (self.units.places == 0)
        return np.append(opens.nonzero()[0], len(opens))

    @cached_property
    def word_of(self) -> Array:
        return np.repeat(np.arange(len(self.word_bounds) - 1), np.diff(self.word_bounds))

    def word_keys(self, units: Units) -> Array:
        return run_keys(units.keys, self.word_bounds)

    def unit_word_keys(self, units: Units) -> Array:
        """The key that each unit would have as a word of its own."""
        return run_keys(units.keys, np.arange(len(units) + 1))

    def word_roles(self) -> Array:
        """Whether each unit begins, is inside, ends or is all of its word."""
        return Matches(self.word_bounds[:-1], self.word_bounds[1:], self.word_bounds[1:]).covered()[2]

    def pos_keys(self) -> Array:
        names = [name for record in self.records if record.words for name in record.words.pos]
        numbers = {name: zlib.crc32(name.encode()) for name in set(names)}
        return scramble(np.array([*map(numbers.get, names), 0], np.uint64))[self._segmented_word]


@dataclass(frozen=True)
class Encoded:
    """The network's inputs: `columns` have a row for each unit, and `constants` hold for all sentences."""

    bounds: Array
    columns: Mapping[str, Array]
    constants: Mapping[str, Array]

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    def batches(self, order: Array, max_sentences: int, max_units: int, max_padding: float = inf) -> Iterator[Array]:
        """Runs of `order`, which goes from long sentences to short, without the empty ones."""
        order = order[self.lengths[order] > 0]
        while len(order):
            longest = self.lengths[order[0]]
            batch = order[: min(max(max_units // longest, 1), max_sentences)]
            size = (longest - self.lengths[batch]).cumsum().searchsorted(max_padding, "right")
            yield order[:size]
            order = order[size:]

    def longest_first(self, max_units: int) -> Iterator[Array]:
        return self.batches(np.argsort(-self.lengths, kind="stable"), len(self.lengths), max_units, max_units / 8)

    def shuffled(self, sentences: Array, size: int, random: np.random.Generator) -> Iterator[Array]:
        """Epoch after epoch of batches, each of sentences of about one length."""
        while self.lengths[sentences].any():
            order = sentences[np.argsort(-self.lengths[sentences] * random.uniform(0.9, 1.1, len(sentences)))]
            batches = list(self.batches(order, size, size * _UNITS_PER_SENTENCE))
            yield from (batches[index] for index in random.permutation(len(batches)))

    def padded(self, sentences: Array) -> tuple[dict[str, Array], Array]:
        """Inputs of [steps, sentences, ...], and the unit in each cell. Padding repeats a sentence's last unit."""
        lengths = self.lengths[sentences]
        cells = self.bounds[sentences] + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
        inputs = {name: column.take(cells, 0) for name, column in self.columns.items()}
        return {**inputs, **self.constants, "lengths": lengths}, cells
