"""The words of a page that might fill a cell: the model's mentions, and what the wording points to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from ner_core.corpus.domain_tables import sentence_rows
from ner_core.results.arrays import columns_of
from ner_core.results.linking.linkers import Linkers
from ner_core.results.links import quoted
from ner_core.results.objects.columns import Column
from ner_core.results.objects.cues import DOUBTFUL, Proposal
from ner_core.store.shards import ID

_CLAUSE_SENTENCES = 8  # from the top, in which a clause that the model missed is looked for
_SPOTTED_LENGTH = 1000  # in characters, from a sentence's start
_REST_OF_WORD = re.compile(r"^\w*")
_NAME_OF_WORK = re.compile("《([^《》]+)》")


class _Tagged(NamedTuple):
    start: int  # in its sentence
    end: int
    label: str
    score: float
    row: int


class _Found(NamedTuple):
    score: float | None = None
    row: int | None = None
    cues: frozenset[str] = frozenset()

    @property
    def is_doubtful(self) -> bool:
        return self.score is not None and self.score < DOUBTFUL


Page = list[tuple[str, str, list[_Tagged]]]  # each sentence's part, text and mentions


def pages_of(sentences: pa.Table, mentions: pa.Table) -> dict[str, Page]:
    ids, parts, shifts, texts = columns_of(sentences, ID, "part", "start", "text")
    found: list[list[_Tagged]] = [[] for _ in texts]
    holders, spans = sentence_rows(mentions, sentences).tolist(), columns_of(mentions, "start", "end", "label", "score")
    for row, (holder, start, end, label, score) in enumerate(zip(holders, *spans, strict=True)):
        sure = 1.0 if score is None else score  # a person's word has no score
        found[holder].append(_Tagged(start - shifts[holder], end - shifts[holder], label, sure, row))
    pages = defaultdict(list)
    for id, part, text, tagged in zip(ids, parts, texts, found, strict=True):
        pages[id].append((part, text, tagged))
    return pages


def _name_in_title(title: str, tagged: list[_Tagged]) -> tuple[int, int]:
    """The title is the name. One that the model found in it runs on to the end of its last word."""
    if work := _NAME_OF_WORK.search(title):
        return work.span(1)
    start, end = (tagged[0].start, tagged[0].end) if tagged else (0, len(title))
    return start, end + len(_REST_OF_WORD.findall(title[end:])[0])


def _spotted(
    column: Column, sentence: str, place: int, tagged: list[_Tagged], linkers: Linkers
) -> Iterator[tuple[int, int, str]]:
    """What the wording shows to be of this column, whether or not the model found it, and the cue that shows it."""
    wording, linker = linkers.language.wording, linkers[column.label or ""]
    if column.role == "name" and place < 0:
        yield *_name_in_title(sentence, tagged), "whole"
    if column.role == "period":
        marks = (mark for mark in wording.made_in.finditer(sentence) if linker.link_alone(mark[1]).entity)
        yield from ((*mark.span(1), "made in") for mark in marks)
    if column.role == "find_spot":
        for found in (found for pattern in wording.find_spots for found in pattern.finditer(sentence)):
            link = linker.link_alone(found[1])
            if (link.entity and link.entity.path) or wording.site.search(found[1], 2):
                yield *found.span(1), "found at"
    if place < _CLAUSE_SENTENCES:
        yield from ((start, end, "clause") for start, end in linker.spot(sentence))


def _add_spotted(found: dict[tuple[int, int], _Found], start: int, end: int, cue: str) -> None:
    """The wording knows the ends better than a model that is unsure of them."""
    touched = [span for span in found if span[0] < end and start < span[1]]
    if touched and touched != [(start, end)] and (cue == "whole" or all(found[span].is_doubtful for span in touched)):
        found[start, end] = _Found(max(found.pop(span).score or 0 for span in touched))
        touched = []
    for span in touched or [(start, end)]:
        known = found.get(span, _Found())
        found[span] = known._replace(cues=known.cues | {cue})


def proposals_in(page: Page, column: Column, linkers: Linkers) -> Iterator[Proposal]:
    place = -1
    for part, sentence, mentions in page:
        place += part == "text"
        tagged = [one for one in mentions if one.label == column.label]
        found = {(one.start, one.end): _Found(one.score, one.row) for one in tagged}
        for spotted in _spotted(column, sentence[:_SPOTTED_LENGTH], place, tagged, linkers):
            _add_spotted(found, *spotted)
        for (start, end), (score, row, cues) in sorted(found.items()):
            first, piece = quoted(sentence, start, end)
            yield Proposal(piece, start - first, end - first, place, score, cues, row)
