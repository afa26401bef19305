"""Typed entries. Their arrays are memory-mapped, so millions of entries load at once."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from ner_core.corpus.hashing import Array, KeyIndex, running_keys
from ner_core.corpus.phrases import MAX_PHRASE_UNITS, Matches, Phrases
from ner_core.corpus.records import Entry, Lang, Span
from ner_core.corpus.units import Units, units_of
from ner_core.errors import EvertagError
from ner_core.store.files import fingerprint, read_json, write_json

MAX_TYPES = 32
EXAMPLES_PER_TYPE = 20_000


@dataclass(frozen=True)
class Dictionary:
    lang: Lang
    counts: dict[str, int]  # entries of each type, in the order of the type bits
    phrases: Phrases
    type_bits: Array
    _examples: dict[str, list[str]] | Path

    def __len__(self) -> int:
        return len(self.type_bits)

    @cached_property
    def version(self) -> str:
        return fingerprint(self.counts, hashlib.sha256(self.keys.tobytes() + self.type_bits.tobytes()).hexdigest())

    @property
    def keys(self) -> Array:
        return self.phrases.keys

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def match(self, units: Units) -> Matches:
        return self.phrases.match(units, self._index)

    @classmethod
    def build(cls, entries: Iterable[Entry], lang: Lang) -> Dictionary:
        keys_by_type: dict[str, list[Array]] = {}
        samples: dict[str, dict[int, str]] = {}
        prefix_keys = [np.zeros(0, np.uint64)]
        remaining = iter(entries)
        while chunk := set(islice(remaining, 100_000)):
            for name in {entry.type for entry in chunk}:
                texts = sorted(entry.text for entry in chunk if entry.type == name)
                units = units_of(texts, lang)
                running = running_keys(units.keys, units.bounds)
                usable = np.flatnonzero((units.lengths > 0) & (units.lengths <= MAX_PHRASE_UNITS))
                keys = running[units.bounds[1:][usable] - 1]
                prefix_keys.append(running[units.places < MAX_PHRASE_UNITS])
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
        counts = {name: len(typed) for name, typed in distinct.items()}
        examples = {name: list(samples[name].values()) for name in distinct}
        return cls(lang, counts, Phrases.build(keys, prefix_keys), type_bits, examples)

    def save(self, folder: Path) -> None:
        write_json(folder / "dictionary.json", {"lang": self.lang, "counts": self.counts})
        write_json(folder / "examples.json", {"examples": self.examples()})
        for name, array in {**self.phrases._asdict(), "type_bits": self.type_bits}.items():
            np.save(folder / f"{name}.npy", array, allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> Dictionary:
        about = read_json(folder / "dictionary.json")
        *phrases, type_bits = (
            np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in (*Phrases._fields, "type_bits")
        )
        return cls(about["lang"], about["counts"], Phrases(*phrases), type_bits, folder / "examples.json")

    def examples(self) -> dict[str, list[str]]:
        """A sample of each type's entries as text, for training to swap into sentences."""
        return read_json(self._examples)["examples"] if isinstance(self._examples, Path) else self._examples

    def find(self, texts: Sequence[str]) -> list[list[Span]]:
        """The longest matches in each text. An entry of several types is labelled with the rarest of them."""
        units = units_of(texts, self.lang)
        matches = self.match(units).longest()
        by_rarity = sorted(enumerate(self.counts), key=lambda numbered: self.counts[numbered[1]])
        found: list[list[Span]] = [[] for _ in texts]
        columns = units.owners[matches.starts], units.starts[matches.starts], units.ends[matches.ends - 1]
        for owner, start, end, bits in zip(
            *(array.tolist() for array in (*columns, self.type_bits[matches.rows])), strict=True
        ):
            label = next(name for bit, name in by_rarity if bits >> bit & 1)
            found[owner].append(Span(start, end, label, texts[owner][start:end]))
        return found


def _distinct(parts: Sequence[Array]) -> Array:
    keys = np.sort(np.concatenate(parts))
    return keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
