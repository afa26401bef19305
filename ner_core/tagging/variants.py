"""Characters that a model reads as others, such as Traditional Chinese as Simplified. The model holds the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Record

_ENCODING = "utf-32-le", "surrogatepass"
_OWN_SCRIPT = 0.1  # labels with this share of variants are written in them, and so is their dictionary


def _codes(text: str) -> Array:
    return np.frombuffer(text.encode(*_ENCODING), np.uint32)


@dataclass(frozen=True)
class Variants:
    """`written[i]` is read as `read[i]`."""

    written: str
    read: str

    @classmethod
    def suiting(cls, gold: Sequence[Record], lang: Lang) -> Variants | None:
        usual, text = LANGUAGES[lang].variants(), "".join(record.text for record in gold)
        if not usual or sum(char in usual for char in text) > _OWN_SCRIPT * len(text):
            return None
        return cls("".join(usual), "".join(usual.values()))

    @cached_property
    def _table(self) -> Array:
        """By code point, what it is read as, or 0. The last stands for all higher ones."""
        table = np.zeros(_codes(self.written).max() + 2, np.uint32)
        table[_codes(self.written)] = _codes(self.read)
        return table

    def respelled(self, records: Sequence[Record]) -> list[Record]:
        """Offsets stay as they are. A record that changes loses its words, which were found in the other script."""
        texts = [record.text for record in records]
        codes = _codes("".join(texts))
        others = self._table.take(codes, mode="clip")
        respelled, places = list(records), others.nonzero()[0]
        if len(places):
            whole = np.where(others, others, codes).tobytes().decode(*_ENCODING)
            bounds = [0, *accumulate(map(len, texts))]
            for number in set((np.searchsorted(bounds, places, "right") - 1).tolist()):
                record = records[number]
                respelled[number] = Record(whole[bounds[number] : bounds[number + 1]], record.spans, record.extra)
        return respelled
