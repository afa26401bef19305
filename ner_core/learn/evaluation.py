"""Strict entity scores: a mention is right only if its start, end and label all are."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ner_core.corpus.records import Record
from ner_core.tagging.tagger import Tagger

_RESAMPLES = 2000


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Scores(Score):
    """Over all mentions, and for each type."""

    by_type: dict[str, Score]

    @property
    def macro_f1(self) -> float:
        """The mean over the types that have gold mentions."""
        present = [one.f1 for one in self.by_type.values() if one.support]
        return sum(present) / max(len(present), 1)

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "macro_f1": self.macro_f1}

    def to_markdown(self) -> str:
        rows = [
            f"| {name} | {100 * one.precision:.1f} | {100 * one.recall:.1f} | {100 * one.f1:.1f} | {one.support} |"
            for name, one in [*self.by_type.items(), ("all", self)]
        ]
        head = ["| type | P | R | F1 | mentions |", "|---|---:|---:|---:|---:|"]
        return "\n".join([*head, *rows, f"| mean of types | | | {100 * self.macro_f1:.1f} | |"])


class Interval(NamedTuple):
    """A difference in F1 and its interval, by default of 95%."""

    difference: float
    low: float
    high: float


def without_types(record: Record, types: Collection[str]) -> Record:
    return replace(record, spans=[span for span in record.spans if span.label not in types]) if types else record


def on_covered(gold: Sequence[Record], predicted: Sequence[Record]) -> tuple[list[Record], list[Record]]:
    """Both, without the types that each gold record does not cover: nobody knows whether those are right."""
    return (
        [without_types(right, right.uncovered) for right in gold],
        [without_types(guess, right.uncovered) for right, guess in zip(gold, predicted, strict=True)],
    )


def _piece_tags(record: Record, cuts: dict[int, int], codes: dict[str, str]) -> list[str]:
    tags = ["O"] * len(cuts)
    for span in record.spans:
        first, last = cuts[span.start], cuts[span.end]
        tags[first:last] = [f"B-{codes[span.label]}"] + [f"I-{codes[span.label]}"] * (last - first - 1)
    return tags


def score(gold: Sequence[Record], predicted: Sequence[Record]) -> Scores:
    from seqeval.metrics import classification_report
    from seqeval.scheme import IOB2

    gold, predicted = on_covered(gold, predicted)
    labels = sorted({span.label for record in (*gold, *predicted) for span in record.spans})
    if not labels:
        return Scores(0.0, 0.0, 0.0, 0, {})
    codes = {label: f"T{number}" for number, label in enumerate(labels)}  # seqeval misreads some label names
    truth, guesses = [], []
    for right, guess in zip(gold, predicted, strict=True):
        # Tags over the pieces between all span edges score exactly as tags over characters would.
        edges = sorted({edge for span in (*right.spans, *guess.spans) for edge in span[:2]})
        cuts = {edge: number for number, edge in enumerate(edges)}
        truth += _piece_tags(right, cuts, codes)
        guesses += _piece_tags(guess, cuts, codes)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # NumPy's, of how seqeval calls it
        report = classification_report(
            [truth], [guesses], mode="strict", scheme=IOB2, output_dict=True, zero_division=0
        )

    def row(name: str) -> tuple[float, float, float, int]:
        found = report[name]
        return float(found["precision"]), float(found["recall"]), float(found["f1-score"]), int(found["support"])

    return Scores(*row("micro avg"), {label: Score(*row(code)) for label, code in codes.items()})


def evaluate(tagger: Tagger, gold: Sequence[Record]) -> Scores:
    return score(gold, list(tagger.stream(gold)))


def dev_report(scores: Scores) -> dict[str, Any]:
    """As a stage reports its dev scores."""
    by_type = {f"dev_f1/{label}": round(one.f1, 4) for label, one in scores.by_type.items()}
    return {"dev_f1": round(scores.f1, 4), **by_type, "dev_scores": scores.to_markdown()}


def paired_interval(
    gold: Sequence[Record],
    first: Sequence[Record],
    second: Sequence[Record],
    label: str | None = None,
    parts: Sequence[int] = (),
    tail: float = 0.025,
) -> Interval:
    """How far the second predictions are ahead of the first, by a bootstrap over records.

    The predictions may hold several runs over `gold`, end to end. A record is then resampled with all its runs.
    Given `parts`, the sizes of consecutive parts of `gold`, the lead is the mean of the parts' own.
    `tail` is the share of the resamples that lie beyond each end of the interval.
    """
    counts = np.zeros((len(gold), 2, 2))  # record, system, (twice the right mentions, gold plus predicted)
    for system, predicted in enumerate((first, second)):
        for index, guess in enumerate(predicted):
            row = index % len(gold)
            covered = (without_types(one, gold[row].uncovered) for one in (gold[row], guess))
            right, found = ({s[:3] for s in one.spans if label in (None, s.label)} for one in covered)
            counts[row, system] += 2 * len(right & found), len(right) + len(found)
    firsts = np.cumsum([0, *parts[:-1]])

    def lead(weights: np.ndarray) -> float:
        totals = np.add.reduceat(counts * weights[:, None, None], firsts)
        return float(np.diff(totals[..., 0] / np.maximum(totals[..., 1], 1)).mean())

    random = np.random.default_rng(0)
    draws = (np.bincount(random.integers(len(gold), size=len(gold)), minlength=len(gold)) for _ in range(_RESAMPLES))
    low, high = np.quantile([lead(draw) for draw in draws], [tail, 1 - tail])
    return Interval(lead(np.ones(len(gold))), float(low), float(high))
