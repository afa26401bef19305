"""From text to the network's inputs. Training and tagging share this code, and it needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors.numpy import load_file, save_file

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.hashing import Array, KeyIndex, scramble
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.segmentation import Segmenter, SegmenterConfig
from ner_core.store.files import read_json, write_json
from ner_core.tagging.knowledge import Knowledge
from ner_core.tagging.sentences import Encoded, Sentences
from ner_core.tagging.sieve import Excerpt
from ner_core.tagging.templates import TEMPLATES, dictionary_keys
from ner_core.tagging.variants import Variants

if TYPE_CHECKING:
    from ner_core.tagging.pieces import Pieces

NEED_WORDS = frozenset({"segment", "word", "pos", "vectors", "prefix"})
NEED_DICTIONARY = frozenset({"dictionary", "entries"})  # a key for each type, or one for all types together
LETTERS_PER_UNIT = 8
KNOWLEDGE = "knowledge.safetensors"


@dataclass(frozen=True)
class Featurizer:
    """`vocabularies` holds sorted keys by the name of the input that they number; 0 stands for any other key."""

    lang: Lang
    names: tuple[str, ...]
    vocabularies: Mapping[str, Array] = field(default_factory=dict)
    dictionary: Dictionary | None = None
    segmenter: SegmenterConfig = field(default_factory=SegmenterConfig)
    knowledge: Knowledge | None = None
    pieces: Pieces | None = None
    variants: Variants | None = None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Without what it has cached, which may be a running segmenter."""
        return Featurizer, tuple(getattr(self, one.name) for one in fields(self))

    @property
    def reads_words(self) -> bool:
        return not NEED_WORDS.isdisjoint(self.names)

    @property
    def dictionary_slots(self) -> int:
        """How many of the last columns of `ids` come from the dictionary."""
        if not self.dictionary:
            return 0
        return len(self.dictionary.counts) if "dictionary" in self.names else int("entries" in self.names)

    @cached_property
    def _segmenter(self) -> Segmenter:
        return Segmenter(self.lang, self.segmenter, self.dictionary)

    @cached_property
    def _indexes(self) -> dict[str, KeyIndex]:
        return {name: KeyIndex(keys) for name, keys in self.vocabularies.items()}

    def _rows(self, name: str, keys: Array) -> Array:
        return self._indexes[name].rows(keys).astype(np.int32)  # as stored networks take them

    def sentences(self, records: Sequence[Record]) -> Sentences:
        """The records as the model sees them: in its own script and, if a feature reads words, segmented."""
        if self.variants:
            records = self.variants.respelled(records)
        if self.reads_words and (bare := [r.text for r in records if r.words is None]):
            found = iter(self._segmenter.segment(bare))
            records = [record if record.words else replace(record, words=next(found)) for record in records]
        return Sentences(records, self.lang)

    def keys(self, sentences: Sentences) -> dict[str, Array]:
        """The keys of each input whose vocabulary is learned from the training sentences."""
        keys = {}
        slots = [column for name in self.names if name in TEMPLATES for column in TEMPLATES[name](sentences)]
        if self.dictionary and self.dictionary_slots:
            slots.extend(dictionary_keys(sentences, self.dictionary, together="dictionary" not in self.names))
        if slots:
            keys["ids"] = (np.stack(slots) + scramble(np.arange(len(slots)))[:, None]).T
        if "pos" in self.names:
            keys["pos"] = sentences.pos_keys()
        if "letters" in self.names:
            bounds = sentences.units.letter_bounds
            cells = bounds[:-1, None] + np.arange(LETTERS_PER_UNIT)
            keys["letters"] = sentences.units.letters.take(cells, mode="clip") * (cells < bounds[1:, None])
        return keys

    def encode(self, sentences: Sentences) -> Encoded:
        return self.encode_within(sentences, self.keys(sentences), Excerpt.whole(sentences.units.bounds))

    def encode_within(self, sentences: Sentences, keys: Mapping[str, Array], excerpt: Excerpt) -> Encoded:
        """Looking keys up is the dear part, so only the excerpt's are."""
        rows = {name: self._rows(name, own.T.take(excerpt.places, -1).T) for name, own in keys.items()}
        columns, constants = {}, {}
        if "elmo" in self.names:
            columns["elmo"] = self._rows("elmo", sentences.units.keys)
        if "vectors" in self.names:
            columns["vectors"] = self._vector_rows(sentences)
        if self.knowledge:
            columns["knowledge"] = self.knowledge.values(sentences)
            constants["centres"] = self.knowledge.centres
        if self.pieces:
            columns["pieces"] = self.pieces.encode(sentences)
        kept = {name: column.take(excerpt.places, 0) for name, column in columns.items()}
        return Encoded(excerpt.bounds, rows | kept, constants)

    def _vector_rows(self, sentences: Sentences) -> Array:
        """[units, 3]: the rows of the unit, its word, and the word before. Case is dropped only where it must be."""

        def rows(cased: Array, plain: Array) -> Array:
            found = self._rows("vectors", cased)
            return np.where(found > 0, found, self._rows("vectors", plain))

        cased, lower = sentences.cased, sentences.units.cased(capitals=False)
        own = rows(sentences.unit_word_keys(cased), sentences.unit_word_keys(lower))
        word = rows(sentences.word_keys(cased), sentences.word_keys(lower))[sentences.word_of]
        word = np.where(word > 0, word, own)
        before = sentences.units.shifted(word, -1)[sentences.word_bounds[sentences.word_of]]
        return np.stack([own, word, before], 1)

    def save(self, folder: Path) -> None:
        ltp = {name: str(path) for name, path in vars(self.segmenter).items() if path}
        segmented = self.reads_words
        about = {"lang": self.lang, "names": self.names, "ltp": ltp if segmented else {}}
        write_json(folder / "features.json", about | {"variants": self.variants and asdict(self.variants)})
        save_file(dict(self.vocabularies), folder / "vocabularies.safetensors")
        if self.dictionary and (segmented or self.dictionary_slots):
            self.dictionary.save(folder / "dictionary")
        if self.knowledge:
            save_file(self.knowledge._asdict(), folder / KNOWLEDGE)
        if self.pieces:
            self.pieces.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Featurizer:
        about = read_json(folder / "features.json")
        pieces = None
        if "transformer" in about["names"]:
            from ner_core.tagging.pieces import Pieces

            pieces = Pieces.load(folder)
        return cls(
            about["lang"],
            tuple(about["names"]),
            load_file(folder / "vocabularies.safetensors"),
            Dictionary.load(folder / "dictionary") if (folder / "dictionary").exists() else None,
            SegmenterConfig(**{name: Path(path) for name, path in about["ltp"].items()}),
            Knowledge(**load_file(folder / KNOWLEDGE)) if "prefix" in about["names"] else None,
            pieces,
            Variants(**about["variants"]) if about.get("variants") else None,
        )
