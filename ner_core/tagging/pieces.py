"""A pretrained encoder's word pieces for each unit."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from ner_core.corpus.hashing import Array, pair
from ner_core.tagging.sentences import Sentences

PIECES_PER_UNIT = 4  # a longer unit is read by its start
NO_PIECE = -1


@dataclass(frozen=True)
class Pieces:
    tokenizer: Tokenizer

    def encode(self, sentences: Sentences) -> Array:
        """[units, PIECES_PER_UNIT]"""
        units = sentences.units
        spellings = pair(units.keys, units.shapes.astype(np.uint64))
        _, firsts, kinds = np.unique(spellings, return_index=True, return_inverse=True)
        texts = [sentences.records[units.owners[one]].text[units.starts[one] : units.ends[one]] for one in firsts]
        words = [" " + unicodedata.normalize("NFC", text) for text in texts]
        table = np.full((len(words), PIECES_PER_UNIT), NO_PIECE)
        for row, word in zip(table, self.tokenizer.encode_batch(words, add_special_tokens=False), strict=True):
            # SentencePiece sets a bare space mark before a Chinese character, which would double the length.
            ids = [number for number, piece in zip(word.ids, word.tokens, strict=True) if piece != "▁"]
            row[: len(ids)] = ids[:PIECES_PER_UNIT]
        return table[kinds]

    def save(self, folder: Path) -> None:
        self.tokenizer.save(str(folder / "tokenizer.json"))

    @classmethod
    def load(cls, folder: Path) -> "Pieces":
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")))
