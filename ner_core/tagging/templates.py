"""Categorical features. Each template gives one or more keys a unit, and each key has a learned embedding."""

from collections.abc import Callable, Iterator

import numpy as np

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.hashing import Array, pair, scramble
from ner_core.corpus.languages import LANGUAGES
from ner_core.tagging.sentences import Sentences


def _with_next(sentences: Sentences) -> list[Array]:
    units = sentences.units
    return [pair(units.keys, units.shifted(units.keys, 1))]


def _bigrams(sentences: Sentences) -> list[Array]:
    units = sentences.units
    return [pair(units.shifted(units.keys, -1), units.keys), *_with_next(sentences)]


def _shapes(sentences: Sentences) -> list[Array]:
    units = sentences.units
    traits = units.shapes & 127
    around = (units.shifted(traits, -1) << 14) + (traits << 7) + units.shifted(traits, 1)
    return [scramble(units.shapes), scramble(around)] if LANGUAGES[sentences.lang].spaced else [scramble(around)]


def _cases(sentences: Sentences) -> list[Array]:
    """Shapes. Where a sentence is all in one case they say nothing, and its own spelling takes their places."""
    units, columns = sentences.units, _shapes(sentences)
    if LANGUAGES[sentences.lang].spaced and (caseless := units.caseless).any():
        own, around = columns
        np.copyto(own, units.keys, where=caseless)
        np.copyto(around, pair(units.shifted(units.keys, -1), units.keys), where=caseless)
    return columns


def _affixes(sentences: Sentences) -> list[Array]:
    """A syllable's first and last two letters, which tell a foreign name from a Vietnamese one."""
    if not LANGUAGES[sentences.lang].spaced:
        return []
    letters, bounds = sentences.units.letters, sentences.units.letter_bounds
    first, last = bounds[:-1], bounds[1:] - 1
    return [
        pair(letters[first], letters[np.minimum(first + 1, last)]),
        pair(letters[np.maximum(last - 1, first)], letters[last]),
    ]


TEMPLATES: dict[str, Callable[[Sentences], list[Array]]] = {
    "unit": lambda sentences: [sentences.units.keys],
    "bigram": _bigrams,
    "pair": _with_next,
    "shape": _shapes,
    "case": _cases,
    "affix": _affixes,
    "segment": lambda sentences: [scramble(sentences.word_roles())],
    "word": lambda sentences: [sentences.word_keys(sentences.units)[sentences.word_of]],
}


def dictionary_keys(sentences: Sentences, dictionary: Dictionary) -> Iterator[Array]:
    """For each type, a unit's role in the longest entry that covers it, and that entry's length."""
    matches = dictionary.phrases.match(sentences.units)
    covered, match, roles = matches.covered()
    codes = np.minimum(matches.ends - matches.starts, 6)[match] * 8 + roles
    type_bits = dictionary.type_bits[matches.rows][match]
    for bit in range(len(dictionary.counts)):
        typed = (type_bits >> bit & 1).nonzero()[0]
        best = np.zeros(len(sentences.units), np.int64)
        np.maximum.at(best, covered[typed], codes[typed])
        yield scramble(best)
