"""A pretrained encoder's word pieces for each unit."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from ner_core.corpus.hashing import Array
from ner_core.store.files import read_json, write_json
from ner_core.tagging.sentences import Sentences

PIECES_PER_UNIT = 4  # a longer unit is read by its start
NO_PIECE = -1


@dataclass(frozen=True)
class Pieces:
    tokenizer: Tokenizer
    opening: int  # the ids that stand before and after a text
    closing: int
    unknown: int
    known: int  # the encoder has no embedding for an id from this one up
    block: int  # the most pieces that it reads at once

    def encode(self, sentences: Sentences) -> Array:
        """[units, PIECES_PER_UNIT]. Every unit has a first piece."""
        units = sentences.units
        # Text in capitals would fall apart into letters.
        texts = [record.text for record in sentences.records]
        spellings = [
            texts[owner][start:end].lower() if caseless else texts[owner][start:end]
            for owner, start, end, caseless in zip(
                *(column.tolist() for column in (units.owners, units.starts, units.ends, units.caseless)), strict=True
            )
        ]
        rows = {spelling: row for row, spelling in enumerate(dict.fromkeys(spellings))}
        words = [" " + unicodedata.normalize("NFC", spelling) for spelling in rows]
        table = np.full((len(words), PIECES_PER_UNIT), NO_PIECE)
        for row, word in zip(table, self.tokenizer.encode_batch(words, add_special_tokens=False), strict=True):
            # SentencePiece sets a bare space mark before a Chinese character, which would double the length.
            ids = [number for number, piece in zip(word.ids, word.tokens, strict=True) if piece != "▁"]
            ids = ids[:PIECES_PER_UNIT] or [self.unknown]
            row[: len(ids)] = ids
        table[table >= self.known] = self.unknown
        return table[[rows[spelling] for spelling in spellings]]

    def blocks(self, sentence: Array) -> tuple[list[Array], Array]:
        """The ids to give the encoder for a sentence's rows of `encode`, and the place of each unit's first piece."""
        real = sentence != NO_PIECE
        ids, sizes = sentence[real], real.sum(1)
        parts = np.array_split(ids, (len(ids) - 1) // self.block + 1)
        return [np.concatenate([[self.opening], part, [self.closing]]) for part in parts], sizes.cumsum() - sizes

    def save(self, folder: Path) -> None:
        self.tokenizer.save(str(folder / "tokenizer.json"))
        write_json(folder / "pieces.json", {name: value for name, value in vars(self).items() if name != "tokenizer"})

    @classmethod
    def load(cls, folder: Path) -> Pieces:
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), **read_json(folder / "pieces.json"))
