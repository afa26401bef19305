"""Several labellings of one sentence, laid over each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ner_core.corpus.records import UNCOVERED, Lang, Record, Span
from ner_core.corpus.units import units_of


def not_covering(record: Record, types: Sequence[str]) -> Record:
    extra = {key: value for key, value in record.extra.items() if key != UNCOVERED}
    return replace(record, extra=extra | ({UNCOVERED: sorted(types)} if types else {}))


def respelled(record: Record, text: str, lang: Lang) -> Record:
    """The record's labels on another spelling of its sentence, which has the same units."""
    if text == record.text:
        return record
    own, other = units_of([record.text], lang), units_of([text], lang)
    starts, ends = np.array([span[:2] for span in record.spans], np.int64).reshape(-1, 2).T
    spans, taken = [], 0
    for span, first, after in zip(record.spans, *own.locate(np.zeros_like(starts), starts, ends), strict=True):
        if taken <= first < after:  # two spans may share a unit, and one may hold only space
            start, end, taken = int(other.starts[first]), int(other.ends[after - 1]), after
            spans.append(Span(start, end, span.label, text[start:end], span.score))
    return Record(text, spans, record.extra)


def leaves_open(record: Record, start: int, end: int, label: str) -> bool:
    """Whether the record's labels say nothing for or against such a mention."""
    return label in record.uncovered and not any(span.start < end and start < span.end for span in record.spans)


def layered(copies: Sequence[Record], lang: Lang) -> Record:
    """The last copy, with what the earlier ones say of the types that it does not cover."""
    *earlier, top = copies
    while earlier and top.uncovered:
        below = respelled(earlier.pop(), top.text, lang)
        spans = sorted([*top.spans, *(span for span in below.spans if leaves_open(top, *span[:3]))])
        top = not_covering(replace(top, spans=spans), [label for label in top.uncovered if label in below.uncovered])
    return top
