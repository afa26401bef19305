"""The record types that every stage shares. Offsets count code points of the text as it was given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

Lang = str  # an ISO 639-1 code
UNCOVERED = "evertag_uncovered"  # the key of `Record.uncovered` in its `extra`


class Span(NamedTuple):
    """One mention: `text` is `record.text[start:end]`. Only a predicted span has a score."""

    start: int
    end: int
    label: str
    text: str
    score: float | None = None


class Words(NamedTuple):
    """A segmentation: the offset at which each word ends, and each word's part of speech ("" where unknown)."""

    ends: Sequence[int]
    pos: Sequence[str]


@dataclass(slots=True)
class Record:
    """A sentence or a whole document with its mentions, which are in order and do not overlap."""

    text: str
    spans: Sequence[Span] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)  # the input's other keys, passed through
    words: Words | None = None

    @property
    def uncovered(self) -> Sequence[str]:
        """The types that nobody looked for in a labelled record, so that it may hold more of them."""
        return self.extra.get(UNCOVERED, ())

    def to_json(self) -> dict[str, Any]:
        """The JSON Lines form that `evertag tag` and `evertag convert` print."""
        spans = [
            {"start": start, "end": end, "label": label, "text": text}
            if score is None
            else {"start": start, "end": end, "label": label, "text": text, "score": score}
            for start, end, label, text, score in self.spans
        ]
        return {**self.extra, "text": self.text, "spans": spans}

    def _repr_html_(self) -> str:
        """How a notebook draws it."""
        from html import escape

        pieces, read = [], 0
        for start, end, label, text, _ in self.spans:
            mark = f'<mark>{escape(text)}<sub style="margin-left: 0.3em">{escape(label)}</sub></mark>'
            pieces += [escape(self.text[read:start]), mark]
            read = end
        # The classes keep a notebook from setting text between dollar signs as mathematics.
        opening = '<div class="tex2jax_ignore mathjax_ignore" style="white-space: pre-wrap">'
        return "".join([opening, *pieces, escape(self.text[read:]), "</div>"])


@dataclass(slots=True)
class Document:
    """A cleaned page, or one row of the user's files. `id` stays the same from night to night."""

    id: str
    text: str
    title: str = ""
    url: str = ""
    published: date | None = None
    fields: Mapping[str, str] = field(default_factory=dict)


class Entry(NamedTuple):
    """A dictionary entry and its type, such as relic, dynasty or museum."""

    text: str
    type: str
