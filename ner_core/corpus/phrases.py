"""Find millions of phrases in many texts at once.

Only keys are kept. A bitmap of every phrase's prefixes lets the search drop most starting points after a step or two,
as a trie would, while each step is a few array operations over all the texts.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ner_core.corpus.hashing import Array, KeyIndex, place_weights
from ner_core.corpus.units import Units

MAX_PHRASE_UNITS = 64  # anything longer is a description, not a name
_WEIGHTS = place_weights(np.arange(MAX_PHRASE_UNITS + 1))


class Matches(NamedTuple):
    """Units `starts[i]:ends[i]` are the phrase in row `rows[i]`."""

    starts: Array
    ends: Array
    rows: Array

    def where(self, chosen: Array) -> Matches:
        return Matches(self.starts[chosen], self.ends[chosen], self.rows[chosen])

    def longest(self) -> Matches:
        """Reading from the left, the longest match at each point, so that none overlap."""
        ordered = self.where(np.lexsort((-self.ends, self.starts)))
        kept, reached = [], 0
        for index, (start, end) in enumerate(zip(ordered.starts.tolist(), ordered.ends.tolist(), strict=True)):
            if start >= reached:
                kept.append(index)
                reached = end
        return ordered.where(np.array(kept, np.intp))

    def covered(self) -> tuple[Array, Array, Array]:
        """Each unit of each match, its match, and its place there: 1 first, 2 inside, 3 last, 4 alone."""
        lengths = self.ends - self.starts
        owners = np.repeat(np.arange(len(lengths)), lengths)
        places = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
        first, last = places == 0, places == lengths[owners] - 1
        return self.starts[owners] + places, owners, 2 - first + last + 2 * (first & last)


def _bit_numbers(keys: Array, bitmap_bytes: int) -> Array:
    return (keys >> np.uint64(62 - bitmap_bytes.bit_length())).view(np.int64)


class Phrases(NamedTuple):
    keys: Array  # sorted
    prefixes: Array

    @classmethod
    def build(cls, keys: Array, prefix_keys: Iterable[Array]) -> Phrases:
        """`keys` are sorted `run_keys` of the phrases, and `prefix_keys` their `running_keys`."""
        bitmap = np.zeros(8 << (len(keys) * 12 + 1024).bit_length(), bool)
        for chunk in prefix_keys:
            bitmap[_bit_numbers(chunk, len(bitmap) // 8)] = True
        return cls(keys, np.packbits(bitmap, bitorder="little"))

    def match(self, units: Units, index: KeyIndex | None = None) -> Matches:
        """Every occurrence of every phrase, overlapping ones too. Who asks often keeps an `index` of the keys."""
        starts, keys = np.arange(len(units)), units.keys * _WEIGHTS[0]
        steps = []
        for size in range(1, MAX_PHRASE_UNITS + 1):
            bits = _bit_numbers(keys, len(self.prefixes))
            alive = ((self.prefixes.take(bits >> 3) >> (bits.astype(np.uint8) & 7)) & 1).view(bool).nonzero()[0]
            starts, keys = starts.take(alive), keys.take(alive)
            steps.append((starts, starts + size, keys))
            if not len(starts):
                break
            keys = keys + units.keys.take(starts + size, mode="clip") * _WEIGHTS[size]
        starts, ends, keys = (np.concatenate(column) for column in zip(*steps, strict=True))
        rows = (index or KeyIndex(self.keys)).rows(keys)
        found = Matches(starts, ends, rows - 1).where(rows.nonzero()[0])
        return found.where(found.ends <= units.bounds[units.owners_of(found.starts) + 1])
