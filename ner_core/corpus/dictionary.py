"""Typed entries, matched in many texts at once.

Only keys are stored, in arrays that are memory-mapped, so millions of entries load at once. A bitmap of every
entry's prefixes lets the matcher drop most starting points after a step or two, as a trie would.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ner_core.corpus.hashing import Array, place_weights, rows_of, running_keys
from ner_core.corpus.records import Entry, Lang, Span
from ner_core.corpus.units import Units, units_of
from ner_core.errors import EvertagError
from ner_core.storage import read_json, write_json

MAX_ENTRY_UNITS = 64  # anything longer is a description, not a name
MAX_TYPES = 32
EXAMPLES_PER_TYPE = 20_000
_WEIGHTS = place_weights(np.arange(MAX_ENTRY_UNITS))
_ARRAYS = ("keys", "type_bits", "prefixes")


class Matches(NamedTuple):
    """Units `starts[i]:ends[i]` are an entry of each type whose bit is set in `type_bits[i]`."""

    starts: Array
    ends: Array
    type_bits: Array

    def where(self, chosen: Array) -> "Matches":
        return Matches(self.starts[chosen], self.ends[chosen], self.type_bits[chosen])

    def longest(self) -> "Matches":
        """Reading from the left, the longest match at each point, so that none overlap."""
        ordered = self.where(np.lexsort((-self.ends, self.starts)))
        kept, reached = [], 0
        for index, (start, end) in enumerate(zip(ordered.starts.tolist(), ordered.ends.tolist(), strict=True)):
            if start >= reached:
                kept.append(index)
                reached = end
        return ordered.where(np.array(kept, np.intp))


def _bit_numbers(keys: Array, bitmap_bytes: int) -> Array:
    return (keys >> np.uint64(62 - bitmap_bytes.bit_length())).astype(np.intp)


@dataclass(frozen=True)
class Dictionary:
    lang: Lang
    counts: dict[str, int]  # entries of each type, in the order of the type bits
    keys: Array  # sorted
    type_bits: Array
    prefixes: Array
    _examples: dict[str, list[str]] | Path

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def build(cls, entries: Iterable[Entry], lang: Lang) -> "Dictionary":
        keys_by_type: dict[str, list[Array]] = {}
        samples: dict[str, dict[int, str]] = {}
        prefix_keys = [np.zeros(0, np.uint64)]
        remaining = iter(entries)
        while chunk := set(islice(remaining, 100_000)):
            for name in {entry.type for entry in chunk}:
                texts = sorted(entry.text for entry in chunk if entry.type == name)
                units = units_of(texts, lang)
                running = running_keys(units.keys, units.bounds)
                usable = np.flatnonzero((units.lengths > 0) & (units.lengths <= MAX_ENTRY_UNITS))
                keys = running[units.bounds[1:][usable] - 1]
                prefix_keys.append(running[units.places < MAX_ENTRY_UNITS])
                keys_by_type.setdefault(name, []).append(keys)
                # The lowest keys are a random sample that does not depend on the entries' order.
                lowest = np.argsort(keys, kind="stable")[:EXAMPLES_PER_TYPE]
                if len(known := samples.get(name, {})) == EXAMPLES_PER_TYPE:
                    lowest = lowest[keys[lowest] < max(known)]
                found = {int(keys[index]): texts[usable[index]] for index in lowest} | known
                samples[name] = dict(sorted(found.items())[:EXAMPLES_PER_TYPE])
            if len(keys_by_type) > MAX_TYPES:
                raise EvertagError(
                    f"The dictionary has more than {MAX_TYPES} types ({', '.join(sorted(keys_by_type)[:5])}, ...). "
                    "A word list's second column must be a type, such as relic or museum."
                )

        distinct = {name: _distinct(keys_by_type[name]) for name in sorted(keys_by_type)}
        keys = _distinct([np.zeros(0, np.uint64), *distinct.values()])
        type_bits = np.zeros(len(keys), np.uint32)
        for bit, typed in enumerate(distinct.values()):
            type_bits[keys.searchsorted(typed)] |= np.uint32(1 << bit)
        bitmap = np.zeros(8 << (len(keys) * 12 + 1024).bit_length(), bool)
        for chunk_keys in prefix_keys:
            bitmap[_bit_numbers(chunk_keys, len(bitmap) // 8)] = True
        counts = {name: len(typed) for name, typed in distinct.items()}
        examples = {name: list(samples[name].values()) for name in distinct}
        return cls(lang, counts, keys, type_bits, np.packbits(bitmap, bitorder="little"), examples)

    def save(self, folder: Path) -> None:
        write_json(folder / "dictionary.json", {"lang": self.lang, "counts": self.counts})
        write_json(folder / "examples.json", {"examples": self.examples()})
        for name in _ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self, name), allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> "Dictionary":
        about = read_json(folder / "dictionary.json")
        keys, type_bits, prefixes = (np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in _ARRAYS)
        return cls(about["lang"], about["counts"], keys, type_bits, prefixes, folder / "examples.json")

    def examples(self) -> dict[str, list[str]]:
        """A sample of each type's entries as text, for training to swap into sentences."""
        return read_json(self._examples)["examples"] if isinstance(self._examples, Path) else self._examples

    def match(self, units: Units) -> Matches:
        """Every occurrence of every entry, overlapping ones too."""
        starts, keys = np.arange(len(units)), np.zeros(len(units), np.uint64)
        steps = []
        for place, weight in enumerate(_WEIGHTS):
            keys = keys + units.keys.take(starts + place, mode="clip") * weight
            bits = _bit_numbers(keys, len(self.prefixes))
            alive = np.flatnonzero((self.prefixes[bits >> 3] >> (bits & 7)) & 1)
            starts, keys = starts[alive], keys[alive]
            steps.append((starts, starts + (place + 1), keys))
            if not len(starts):
                break
        starts, ends, keys = (np.concatenate(column) for column in zip(*steps, strict=True))
        rows = rows_of(self.keys, keys)
        found = np.flatnonzero((rows > 0) & (ends - starts - 1 <= units.remaining[starts]))
        return Matches(starts[found], ends[found], self.type_bits[rows[found] - 1])

    def find(self, texts: Sequence[str]) -> list[list[Span]]:
        """The longest matches in each text. An entry of several types is labelled with the rarest of them."""
        units = units_of(texts, self.lang)
        matches = self.match(units).longest()
        by_rarity = sorted(enumerate(self.counts), key=lambda numbered: self.counts[numbered[1]])
        found: list[list[Span]] = [[] for _ in texts]
        columns = units.owners[matches.starts], units.starts[matches.starts], units.ends[matches.ends - 1]
        for owner, start, end, bits in zip(*(array.tolist() for array in (*columns, matches.type_bits)), strict=True):
            label = next(name for bit, name in by_rarity if bits >> bit & 1)
            found[owner].append(Span(start, end, label, texts[owner][start:end]))
        return found


def _distinct(parts: Sequence[Array]) -> Array:
    keys = np.sort(np.concatenate(parts))
    return keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
