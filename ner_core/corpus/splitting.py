"""Cutting texts and records into sentences."""

from bisect import bisect_left

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Record


def sentence_bounds(text: str, lang: Lang) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it. Every other character is in one."""
    bounds = []
    start = 0
    for end in (*LANGUAGES[lang].sentence_ends(text), len(text)):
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
