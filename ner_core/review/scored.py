"""A model's score, with what a reader must know to weigh it."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict

from ner_core.corpus.records import Record
from ner_core.learn.evaluation import paired_interval, score
from ner_core.review.contender import Contender, marked
from ner_core.review.splits import piece_keys, places_among


class TypeScore(BaseModel):
    f1: float
    support: int


class Scored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    f1: float
    low: float  # of the 95% interval
    high: float
    by_type: dict[str, TypeScore]
    sentences: int
    left_out: int  # sentences of the set that the model learned from
    tuned: bool  # the set also chose the model's epoch, temperature and cut-offs, and so flatters it

    @classmethod
    def of(cls, model: Contender, labels: Sequence[Record], tuned_on: Sequence[Record]) -> Self | None:
        """None if the model has learned every sentence with a mention."""
        gold, found = marked(labels, model)
        if not any(record.spans for record in gold):
            return None
        scores = score(gold, found)
        # A model's lead over one that finds nothing is its F1.
        _, low, high = paired_interval(gold, [Record(record.text) for record in gold], found)
        return cls(
            f1=scores.f1,
            low=low,
            high=high,
            by_type={label: TypeScore(f1=own.f1, support=own.support) for label, own in scores.by_type.items()},
            sentences=len(gold),
            left_out=len(labels) - len(gold),
            tuned=bool(places_among(gold, piece_keys(tuned_on, model.lang)[0], model.lang)),
        )

    def __str__(self) -> str:
        interval = f"95% interval {100 * self.low:.1f} to {100 * self.high:.1f}"
        text = f"{100 * self.f1:.1f} ({interval}) on {self.sentences:,} sentences"
        if self.tuned:
            text += ", which also tuned the model"
        return text + (f"; {self.left_out:,} that it learned from are left out" if self.left_out else "")
