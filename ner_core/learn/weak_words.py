"""Weak labels where units are words. A name that the dictionary lacks is then most often a word that it lacks too.

So a word is outside only if it is unlike the entries' words, and one that is much like them is taken for a mention.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.hashing import Array
from ner_core.corpus.phrases import Matches
from ner_core.corpus.records import Entry, Lang, Record, Span
from ner_core.corpus.units import LOWER, SYMBOL, UPPER, Units, units_of
from ner_core.learn.lookalikes import likeness
from ner_core.tagging.tags import Tagset

_POSSIBLE, _LIKELY = 0.15, 0.35  # degrees of likeness
_COMMON, _SEVERAL = 1.5e-4, 10  # the share of a text, and the count, that a common word exceeds
_LONGEST_ACRONYM = 3  # that may be an ordinary word too, as WHO is
_IN_BRACKETS = re.compile(r" ?\( ?([^\s(),;]{2,8}) ?[),;]")

Spans = list[list[Span]]  # of each text


def _in_their_case(found: Spans, entries: Mapping[str, Sequence[str]]) -> Spans:
    """Keys ignore case, but bill is no Bill where a type's names have capitals, and who is no WHO."""
    spellings = defaultdict(set)
    for span in (span for spans in found for span in spans):
        spellings[span.label].add(span.text)
    proper = {type for type, texts in spellings.items() if 2 * sum(map(str.islower, texts)) < len(texts)}
    short = (name for names in entries.values() for name in names if len(name) <= _LONGEST_ACRONYM)
    acronyms = {name.lower() for name in short if name.isupper()}
    return [
        [span for span in spans if not (span.text.islower() and (span.label in proper or span.text in acronyms))]
        for spans in found
    ]


def _longest_first(*kinds: Spans) -> Spans:
    return [sorted(chain(*own), key=lambda span: -len(span.text)) for own in zip(*kinds, strict=True)]


def _abbreviations(texts: Sequence[str], found: Spans, lang: Lang) -> Spans:
    """Every use of a short form that follows a mention in brackets somewhere, as in "nitric oxide (NO)"."""
    types = {}
    for text, spans in zip(texts, found, strict=True):
        for span in spans:
            short = brackets[1] if (brackets := _IN_BRACKETS.match(text, span.end)) else ""
            if short != short.lower() and short[0].lower() == span.text[0].lower():
                types[short] = span.label
    uses = Dictionary.build(map(Entry, types, types.values(), strict=True), lang).find(texts)
    return [[span for span in spans if span.text in types] for spans in uses]


def _spans(texts: Sequence[str], units: Units, mentions: Matches, types: Sequence[str]) -> Spans:
    spans: Spans = [[] for _ in texts]
    columns = units.owners[mentions.starts], units.starts[mentions.starts], units.ends[mentions.ends - 1], mentions.rows
    for owner, start, end, row in zip(*(column.tolist() for column in columns), strict=True):
        spans[owner].append(Span(start, end, types[row], texts[owner][start:end]))
    return spans


def _type_of_units(units: Units, mentions: Matches) -> Array:
    """From 1, or 0 outside the mentions."""
    types = np.zeros(len(units), np.intp)
    covered, mention, _ = mentions.covered()
    types[covered] = mentions.rows[mention] + 1
    return types


def _in_compound(units: Units) -> Array:
    """Whether a symbol joins each unit to another word with no space, as in Rolls-Royce."""
    glued, is_word = ~units.after_space, units.shapes & SYMBOL == 0
    after_word = glued & units.shifted(glued, -1) & units.shifted(is_word, -2)
    return after_word | (units.shifted(glued, 1) & units.shifted(glued & is_word, 2))


def _are_ordinary(units: Units, entries: Mapping[str, Sequence[str]], lang: Lang) -> Array:
    """A word in lower case is no name by itself if it is common, or if the dictionary knows it only in longer ones."""
    parts = units_of(list(chain.from_iterable(entries.values())), lang).keys
    _, word_of, counts = np.unique(units.keys, return_inverse=True, return_counts=True)
    is_common = counts[word_of] > max(_COMMON * len(units), _SEVERAL)
    return (units.shapes & (UPPER | LOWER) == LOWER) & (is_common | np.isin(units.keys, parts))


def _guesses(units: Units, types: Array, guessed: Array, ordinary: Array) -> Matches:
    """Runs of units of one type that hold a guess: an unlisted name, or a listed one with more words."""
    starts, lasts = (np.flatnonzero((types > 0) & (types != units.shifted(types, side))) for side in (-1, 1))
    guesses_before, in_compound = np.append(0, guessed.cumsum()), _in_compound(units)
    holds_guess = guesses_before[lasts + 1] > guesses_before[starts]
    is_no_name = in_compound[starts] | in_compound[lasts] | ((starts == lasts) & ordinary[starts])
    return Matches(starts, lasts + 1, types[starts] - 1).where(holds_guess & ~is_no_name)


def names_among_words(texts: Sequence[str], units: Units, dictionary: Dictionary) -> tuple[Spans, Array]:
    """Mentions by dictionary type, which may overlap and come longest first, and the units that may be in others."""
    entries, lang = dictionary.examples(), dictionary.lang
    types, listed = tuple(entries), _in_their_case(dictionary.find(texts), entries)
    matched = _type_of_units(units, Tagset(types).located(list(map(Record, texts, listed, strict=True)), units))
    unlisted = (matched == 0) & (units.shapes & SYMBOL == 0)
    chances = likeness(texts, units, matched, entries, lang) * unlisted[:, None]  # [units, types]
    guessed, ordinary = chances.max(1) > _LIKELY, _are_ordinary(units, entries, lang)
    likeliest = np.where(guessed, chances.argmax(1) + 1, matched)
    guesses = _spans(texts, units, _guesses(units, likeliest, guessed, ordinary), types)
    short = _abbreviations(texts, _longest_first(listed, guesses), lang)

    possible = (matched > 0) | (chances.sum(1) > _POSSIBLE)
    possible &= ~ordinary | units.shifted(possible, -1) | units.shifted(possible, 1)
    return _longest_first(listed, short, guesses), possible
