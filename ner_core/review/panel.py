"""Judging two models on text that has no labels, by what most of the track's other recent models find in it.

Each training run has slips of its own, which a small dev set of rich sentences hides and other runs seldom share.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from ner_core.corpus.records import Record, Span
from ner_core.review.contender import Contender

_FEWEST, _MOST = 3, 5  # members


def _mentions(record: Record) -> set[Span]:
    return {span._replace(score=None) for span in record.spans}


def _majority(readings: Sequence[Record]) -> set[Span]:
    votes = Counter(span for record in readings for span in _mentions(record))
    return {span for span, count in votes.items() if 2 * count > len(readings)}


class _NewLabels:
    """The members have not learned these, and must not outvote them."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._text = "\n".join(record.text for record in records)
        self._labelled = Counter((span.text, span.label) for record in records for span in record.spans)

    def over(self, majority: set[Span], old: set[Span], new: set[Span]) -> list[set[Span]]:
        """One sentence's three sides. The labels settle a disputed phrase, or drop it if they have it both ways."""
        for span in sorted(old ^ new):
            if uses := self._text.count(span.text):
                majority, labelled = majority - {span}, self._labelled[span.text, span.label]
                if labelled == uses:
                    majority = {span, *(one for one in majority if one.end <= span.start or span.end <= one.start)}
                elif labelled:
                    old, new = old - {span}, new - {span}
        return [majority, old, new]


@dataclass(frozen=True)
class Panel:
    """Many verdicts need no panel, so its parts are fetched only when it is asked."""

    models: Callable[[], Iterable[Contender]]  # newest first
    texts: Callable[[], Sequence[str]]

    def sides(self, old: Contender, new: Contender) -> list[list[Record]]:
        """What is taken to be right, then each model's tags. All are empty if too few models are like these two."""
        # One that learned all that the new model did may be its twin, and would only repeat its slips.
        alike = (model for model in self.models() if model.is_like(new) and new.gain_over(model))
        members = list(islice(alike, _MOST)) if old.is_like(new) else []
        sides: list[list[Record]] = [[], [], []]
        if len(members) < _FEWEST:
            return sides
        sample = [Record(text) for text in self.texts()]
        learned, labels = new.learned_among(sample), _NewLabels(new.learned_beyond(old))
        texts = [record.text for place, record in enumerate(sample) if place not in learned]
        for before, after, *readings in zip(*(model.tag(texts) for model in (old, new, *members)), strict=True):
            settled = labels.over(_majority(readings), _mentions(before), _mentions(after))
            for side, spans in zip(sides, settled, strict=True):
                side.append(Record(before.text, sorted(spans)))
        return sides
