"""Text that is not what a model was trained on: markup, another script, another language. It gives no mentions.

What counts as debris is learned from the labels, so a model taught to find addresses or Latin names finds them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ner_core.corpus.hashing import Array, KeyIndex
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.phrases import Matches
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.units import CAPITALISED, IDEOGRAPH, LOWER, UPPER, Units, units_of
from ner_core.tagging.tags import UNKNOWN, Tagset

# Each opens with a fixed character, which `re` scans for far more quickly than for a choice of them.
_MARKUP = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"<(?:/[A-Za-z]|[a-z][\w:]*/?(?=>)|[A-Za-z][\w:]*\s+[\w:-]+=|[!?])[^<>]{0,500}>",  # a tag
        r"&#?\w{2,8};",
        r"\{\s*[\w-]+\s*:[^{}]{0,500}\}",  # a style
        r"://[!-~]+",  # the rest of a web address
    )
]
_STRAY = 0.005  # so few of the labels do not make markup or a script worth reading
_MIXED = 3  # of `_scripts`
_FOREIGN_WORDS, _FOREIGN_SHARE = 4, 0.3  # a sentence in another language has at least so many unknown ordinary words
_ENOUGH_COVERAGE = 0.95  # of new text, by the known words; few labels know too few to call anything foreign
_SIGHTINGS = 3  # a word seen less often may be a quoted foreign one


def in_markup(text: str, starts: Array, ends: Array) -> Array:
    """Whether each stretch of the text touches markup."""
    found = [match.span() for pattern in _MARKUP for match in pattern.finditer(text)]
    openings, closings = np.sort(np.array(found, np.intp).reshape(-1, 2), 0).T
    return openings.searchsorted(ends) > closings.searchsorted(starts, "right")


def _scripts(units: Units, mentions: Matches) -> Array:
    """For each mention, 1 if it has letters with case, plus 2 if it has letters without, such as Chinese ones."""
    covered, mention, _ = mentions.covered()
    traits = np.zeros(len(mentions.starts), units.shapes.dtype)
    np.bitwise_or.at(traits, mention, units.shapes[covered])
    return (traits & (UPPER | LOWER) > 0) + 2 * (traits & IDEOGRAPH > 0)


def _ordinary(units: Units) -> Array:
    """Whether each unit is a word that tells a language: no name, number or stop."""
    return (units.shapes & (LOWER | IDEOGRAPH) > 0) & (units.shapes & CAPITALISED == 0)


def _known_words(texts: list[str], lang: Lang) -> list[int]:
    def counted(spelled: list[str]) -> tuple[Array, Array]:
        units = units_of(spelled, lang)
        return np.unique(units.keys[_ordinary(units)], return_counts=True)

    if not LANGUAGES[lang].spaced:  # a run of rare characters is more often a quotation than another language
        return []
    keys, counts = counted(texts)
    # Good-Turing: new text is about as likely to bring a rare word as the labels were.
    if counts[counts > _SIGHTINGS].sum() <= _ENOUGH_COVERAGE * counts.sum():
        return []
    known = set(keys[counts >= _SIGHTINGS].tolist())
    for spoil, _ in LANGUAGES[lang].hasty_spellings:
        keys, counts = counted([spoil(text) for text in texts])
        known.update(keys[counts >= _SIGHTINGS].tolist())
    return sorted(known)


@dataclass(frozen=True)
class Debris:
    markup: bool  # the labels keep out of markup
    scripts: list[int]  # those of `_scripts` that a mention may have
    words: list[int]  # the sorted keys of the language's ordinary words, or none if too few are known

    @classmethod
    def unlike(cls, gold: Sequence[Record], lang: Lang) -> Debris:
        gold = [Record(one.text, [span for span in one.spans if span.label != UNKNOWN]) for one in gold]
        texts, spans = [one.text for one in gold], [span for one in gold for span in one.spans]
        units = units_of(texts, lang)
        mentions = Tagset(tuple({span.label for span in spans})).located(gold, units)
        edges = ((one.text, np.array([span[:2] for span in one.spans]).T) for one in gold if one.spans)
        marked = sum(in_markup(text, *own).sum() for text, own in edges)
        usual = np.bincount(_scripts(units, mentions)) > _STRAY * len(spans)
        scripts = {_MIXED, *usual.nonzero()[0].tolist()}
        return cls(bool(marked <= _STRAY * len(spans)), sorted(scripts), _known_words(texts, lang))

    @cached_property
    def _words(self) -> KeyIndex:
        return KeyIndex(np.array(self.words, np.uint64))

    def foreign(self, units: Units, mentions: Matches) -> Array:
        """Whether each mention is in another script, or its sentence in another language."""
        foreign = ~np.isin(_scripts(units, mentions), self.scripts)
        if self.words and len(foreign):
            owners, sentence_of = np.unique(units.owners_of(mentions.starts), return_inverse=True)
            wanted = np.zeros(len(units.lengths), bool)
            wanted[owners] = True
            words = (_ordinary(units) & wanted.repeat(units.lengths)).nonzero()[0]
            found = words[self._words.rows(units.keys[words]) > 0]
            total, known = (np.diff(one.searchsorted(units.bounds))[owners] for one in (words, found))
            foreign |= (total - known >= np.maximum(_FOREIGN_WORDS, _FOREIGN_SHARE * total))[sentence_of]
        return foreign
