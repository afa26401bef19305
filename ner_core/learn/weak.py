"""Partial labels from dictionary matches and page fields, for a track that has no labels yet.

A match is a mention only if nothing suggests that it is part of a longer name or of an ordinary word. The rest of the
text is unknown, but for characters that entries hardly ever hold, which are outside. Words are judged in weak_words.py.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.hashing import Array, rows_of
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Record, Span
from ner_core.corpus.units import SYMBOL, Units, units_of
from ner_core.tagging.tags import UNKNOWN

RELIC_LABELS = {"relic": "CRN", "dynasty": "CRD", "museum": "MC", "find_spot": "UL"}
_FOREIGN = 0.3  # a unit is foreign to a type if it is this much rarer in its entries than in the text
# A catalogue says 唐 and 赤壁图卷 where running text says 唐代晚期 and 《赤壁图》卷. It has no find-spots at all.
_ERA_ENDING = re.compile("(?:代(?![表替])|朝(?![鲜廷]))?(?:时期|时代|年间|[早中晚前后末初]期|[初末]年?|时)?")
_TITLE = re.compile("《([^《》\n]{3,30})》")
_FIND_SPOT = re.compile(r"(?:出土于|\d年(?:\d+月)?[，在于]*+(?=\w+出土))(?!\d)([^\W的]{4,30}?)中?(?:出土|(?<!出土)\b)")


class Clue(NamedTuple):
    span: Span  # labelled with a dictionary type or a field's name
    whole: bool  # its edges are known, where a dictionary match may be part of a longer name


def _clues(text: str, fields: Mapping[str, str], matches: Sequence[Span], relics: str) -> Iterator[Clue]:
    """Most reliable first."""
    for name, value in fields.items():
        parts = value.split("·")[::-1] if name == "dynasty" else [value]  # in 汉·西汉, the last is the most exact
        for part in filter(None, map(str.strip, parts)):
            for found in re.finditer(re.escape(part), text):
                yield Clue(Span(*found.span(), name, part), len(part) > 1)
    if relics:
        yield from (Clue(Span(*one.span(1), "find_spot", one[1]), True) for one in _FIND_SPOT.finditer(text))
        titles = (one for one in _TITLE.finditer(text) if one[1] in relics)
        yield from (Clue(Span(*one.span(1), "relic", one[1]), True) for one in titles)
    yield from (Clue(span, False) for span in matches)


def _with_era_ending(clue: Clue, text: str) -> Clue:
    span = clue.span
    if span.label == "dynasty" and (ending := _ERA_ENDING.match(text, span.end)):
        span = span._replace(end=ending.end(), text=text[span.start : ending.end()])
    return clue._replace(span=span)


def _without_overlaps(clues: Iterable[Clue]) -> list[Clue]:
    kept: list[Clue] = []
    for clue in clues:
        if all(other.end <= clue.span.start or clue.span.end <= other.start for other, _ in kept):
            kept.append(clue)
    return sorted(kept)


def _foreign(units: Units, entries: Sequence[str], lang: Lang) -> Array:
    known, counts = np.unique(units_of(entries, lang).keys, return_counts=True)
    _, kinds, in_text = np.unique(units.keys, return_inverse=True, return_counts=True)
    in_entries = np.append(0, counts / counts.sum())[rows_of(known, units.keys)]
    return in_entries * len(units) < _FOREIGN * in_text[kinds]


def weak_labels(
    texts: Sequence[str],
    fields: Sequence[Mapping[str, str]],
    dictionary: Dictionary | None,
    labels: Mapping[str, str],
    lang: Lang,
) -> list[Record]:
    """`fields` are those of each text's page. `labels` names the entity type of each dictionary type and field."""
    units, language = units_of(texts, lang), LANGUAGES[lang]
    examples = dictionary.examples() if dictionary else {}
    symbol = units.shapes & SYMBOL > 0
    foreign: dict[str, Array] = {}
    if not dictionary:
        matches, unknown = [list[Span]() for _ in texts], ~symbol
    elif language.spaced:
        from ner_core.learn.weak_words import names_among_words  # scikit-learn is slow to import

        matches, unknown = names_among_words(texts, units, dictionary)
    else:
        foreign = {name: _foreign(units, entries, lang) | symbol for name, entries in examples.items()}
        matches, unknown = dictionary.find(texts), ~np.logical_and.reduce(list(foreign.values()))

    relics = "\n".join(examples.get("relic", ())) if language.has_relic_catalogues else ""
    clues = []
    for owner, text in enumerate(texts):
        found = _clues(text, fields[owner], matches[owner], relics)
        if language.has_relic_catalogues:
            found = (_with_era_ending(clue, text) for clue in found)
        clues += [(owner, clue) for clue in _without_overlaps(found) if clue.span.label in labels]

    spans: list[list[Span]] = [[] for _ in texts]
    places = np.array([(owner, *clue.span[:2]) for owner, clue in clues], np.int64).reshape(-1, 3)
    reached = -1
    for (owner, (span, whole)), first, after in zip(clues, *units.locate(*places.T), strict=True):
        if units.starts[first] < span.start or span.end < units.ends[after - 1]:
            continue  # a field's value within a word, as Ming in Mingle
        apart = symbol if after - first == 1 else foreign.get(span.label, symbol)
        opens = first == units.bounds[owner] or apart[first - 1] or (first == reached and after - first > 1)
        closes = after == units.bounds[owner + 1] or apart[after]
        long_enough = after - first >= language.shortest_name or span.label == "dynasty"
        trusted = whole or language.spaced or (opens and closes and long_enough)
        unknown[first:after] = not trusted
        if trusted:
            reached = after
            spans[owner].append(span._replace(label=labels[span.label]))

    firsts, lasts = (np.flatnonzero(unknown & ~units.shifted(unknown, side)) for side in (-1, 1))
    columns = units.owners[firsts], units.starts[firsts], units.ends[lasts]
    for owner, start, end in zip(*(column.tolist() for column in columns), strict=True):
        spans[owner].append(Span(start, end, UNKNOWN, texts[owner][start:end]))
    return [Record(text, sorted(own)) for text, own in zip(texts, spans, strict=True)]
