"""The checks that spans pass, whatever format they came in."""

from collections.abc import Iterable
from itertools import pairwise
from unicodedata import normalize

from ner_core.corpus.records import Span
from ner_core.errors import EvertagError


class UnusableSpan(EvertagError):
    """A span is empty or overlaps another, which a slip of the mouse explains."""


def checked_spans(text: str, raw: Iterable[Span], where: str) -> list[Span]:
    """Spans in order, each once, without the spaces that a selection by mouse takes in at its edges.

    The given spans' `text` is not read.
    """
    spans = {}
    for start, end, label, _, score in raw:
        if not 0 <= start <= end <= len(text):
            raise EvertagError(
                f"{where}: the {label} span {start} to {end} lies outside the text, which has {len(text)} characters."
            )
        selected = text[start:end]
        mention = selected.strip()
        if not mention or not label.strip():
            raise UnusableSpan(f"{where}: the span {start} to {end} has no {'label' if mention else 'text'}.")
        start += len(selected) - len(selected.lstrip())
        span = Span(start, start + len(mention), normalize("NFC", label.strip()), mention, score)
        spans[span[:3]] = span
    ordered = [spans[key] for key in sorted(spans)]
    for first, second in pairwise(ordered):
        if second.start < first.end:
            raise UnusableSpan(
                f"{where}: {first.label} {first.text!r} and {second.label} {second.text!r} overlap. Keep one of them."
            )
    return ordered
