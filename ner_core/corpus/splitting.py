"""Sentence splitting for Chinese and Vietnamese."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator

from ner_core.corpus.records import Lang, Record

_BREAKS = "\n\r\u2028\u2029"
_INVISIBLE = "\u200b-\u200f\u2060\ufeff\u00ad"
_CLOSERS = rf"[”’」』）)\]{_INVISIBLE}]*"
_STOPS = "。｡！？!?"
# Each pattern opens with one set of characters, which `re` scans for quickly, and then looks back to see which it met.
_CHINESE_END = re.compile(
    rf"[{_BREAKS}{_STOPS}《](?:(?<=[{_BREAKS}])\s*|(?<=[{_STOPS}])[{_STOPS}]*{_CLOSERS}\s*"
    rf"|(?<=《)([^《》{_BREAKS}]{{1,80}}》))"
)
_VIETNAMESE_END = re.compile(
    rf"[{_BREAKS}.!?…](?:(?<=[{_BREAKS}])\s*|[.!?…]*\"?{_CLOSERS}"
    rf"(?:[{_BREAKS}]\s*|(?=(\s*)[\"“‘(\-–{_INVISIBLE}]*\s?(\w?)(.?))))"
)
_WORD_BEFORE = re.compile(rf"[\w\u0300-\u036f{_INVISIBLE}]*")
_ABBREVIATIONS = frozenset("tp tx tt ts ths th pgs gs bs ks ls ng tr ph ch kh nh st mr mrs ms dr jr mt".split())  # noqa: SIM905


def _chinese_ends(text: str) -> Iterator[int]:
    """A title in 《》 is matched only to be stepped over: it may hold a full stop."""
    return (match.end() for match in _CHINESE_END.finditer(text) if not match.lastindex)


def _vietnamese_ends(text: str) -> Iterator[int]:
    for match in _VIETNAMESE_END.finditer(text):
        gap, first, second = match.groups()
        if gap is None:
            yield match.end()
        elif first.isupper():
            backwards = _WORD_BEFORE.match(text[max(match.start() - 12, 0) : match.start()][::-1])
            word = "".join(filter(str.isalnum, unicodedata.normalize("NFC", backwards[0][::-1] if backwards else "")))
            initial = len(word) == 1 and word.isupper()
            if match[0] == "." and (initial or word.lower() in _ABBREVIATIONS):
                continue
            # With no space after the stop, only "word.Word" is a slip of the typist; "VOV.VN" is a name.
            if gap or (word[-1:].islower() and not second.isupper()):
                yield match.end()


def sentence_bounds(text: str, lang: Lang) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it. Every other character is in one."""
    bounds = []
    start = 0
    for end in (*(_chinese_ends(text) if lang == "zh" else _vietnamese_ends(text)), len(text)):
        if piece := text[start:end].lstrip():
            bounds.append((end - len(piece), end - len(piece) + len(piece.rstrip())))
        start = end
    return bounds


def split_record(record: Record, lang: Lang) -> list[Record]:
    """The record's sentences. Two that a mention joins stay one."""
    span_starts = [span.start for span in record.spans]
    joined: list[tuple[int, int]] = []
    for start, end in sentence_bounds(record.text, lang):
        earlier = bisect_left(span_starts, joined[-1][1]) if joined else 0
        if earlier and record.spans[earlier - 1].end > start:
            start = joined.pop()[0]
        joined.append((start, end))
    if joined == [(0, len(record.text))]:
        return [record]

    sentences = []
    taken = 0
    for start, end in joined:
        text, following = record.text[start:end], bisect_left(span_starts, end)
        spans = []
        for span in record.spans[taken:following]:
            first, last = max(span.start - start, 0), min(span.end, end) - start
            if first < last:
                spans.append(span._replace(start=first, end=last, text=text[first:last]))
        sentences.append(Record(text, spans, record.extra))
        taken = following
    return sentences
