"""Categorical features. Each template gives one or more keys a unit, and each key has a learned embedding."""

from collections.abc import Callable
from functools import reduce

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
    if LANGUAGES[sentences.lang].has_capitals and (caseless := units.caseless).any():
        own, around = columns
        np.copyto(own, units.keys, where=caseless)
        np.copyto(around, pair(units.shifted(units.keys, -1), units.keys), where=caseless)
    return columns


def _affixes(sentences: Sentences) -> list[Array]:
    """A unit's first and last letters, which tell of a word never seen. For a character, the spaces beside it."""
    units, language = sentences.units, LANGUAGES[sentences.lang]
    if not language.spaced:
        spaces = 2 * units.after_space + units.shifted(units.after_space, 1)
        return [scramble(spaces), pair(units.keys, scramble(spaces))] if language.reads_spaces else []
    first, last = units.letter_bounds[:-1], units.letter_bounds[1:] - 1
    columns = []
    for size in language.affixes:
        columns.append(reduce(pair, (units.letters[np.minimum(first + step, last)] for step in range(size))))
        columns.append(reduce(pair, (units.letters[np.maximum(last - step, first)] for step in range(size)[::-1])))
    return columns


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


def dictionary_keys(sentences: Sentences, dictionary: Dictionary, together: bool = False) -> Array:
    """[types, units]: a unit's role in the longest entry that covers it, and that entry's length.

    `together`, one key stands for those of all the types.
    """
    matches = dictionary.match(sentences.units)
    covered, match, roles = matches.covered()
    codes = np.minimum(matches.ends - matches.starts, 6)[match] * 8 + roles
    type_bits = dictionary.type_bits[matches.rows][match]
    columns = np.zeros(len(sentences.units), np.intp)  # all the units that no entry covers share column 0
    columns[covered] = np.arange(len(covered)) + 1
    best = np.zeros((len(dictionary.counts), len(covered) + 1), np.int64)
    for bit, row in enumerate(best):
        np.maximum.at(row, columns[covered], codes * (type_bits >> bit & 1))
    keys = scramble(best)
    return (reduce(pair, keys)[None] if together else keys).take(columns, 1)
