"""How sure a model's scores are, and how sure a mention must be to be given."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ner_core.corpus.records import Record
from ner_core.learn.evaluation import on_covered
from ner_core.tagging.tagger import Tagger

LOWEST_CUT_OFF = 0.3  # a mention less likely than about half the F1 costs more than it brings
_TEMPERATURES = (1.0, 1.4, 2.0, 2.8, 4.0, 5.6)
_CUT_OFFS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95)
_ENOUGH_RECORDS = 1000
_HIGHEST_CUT_OFF = 0.9
_EVIDENCE = 2  # the mistakes that a cut-off must save on dev, for each step in log-odds from the usual one
_RICHER = 1.5  # a dev set with this many times the pool's mentions a character was not drawn at random


def part_of_dev(dev: Sequence[Record]) -> Sequence[Record]:
    return dev[:: len(dev) // _ENOUGH_RECORDS + 1]


def _verdicts(tagger: Tagger, dev: Sequence[Record]) -> list[tuple[str, float, bool]]:
    """The type and score of each mention that is found with no cut-off, and whether it is right."""
    uncut = replace(tagger, cut_offs=dict.fromkeys(tagger.labels, 0.0))
    verdicts = []
    for gold, tagged in zip(*on_covered(dev, list(uncut.stream(dev))), strict=True):
        right = {span[:3] for span in gold.spans}
        verdicts += [(span.label, span.score or 0, span[:3] in right) for span in tagged.spans]
    return verdicts


def fitted_temperature(tagger: Tagger, dev: Sequence[Record]) -> float:
    """The one under which the scores of the predicted mentions best tell the right from the wrong (Brier score).

    A network that has learned few labels by heart is far too sure of itself.
    """
    sample = tagger.featurizer.sentences(part_of_dev(dev)).records

    def error(temperature: float) -> float:
        verdicts = _verdicts(replace(tagger, temperature=temperature), sample)
        return sum((score - right) ** 2 for _, score, right in verdicts)

    return min(_TEMPERATURES, key=error)


def mention_rates(records: Sequence[Record]) -> dict[str, float]:
    """By type, the mentions a character of the records that cover it. Soft labels count for their scores."""
    counts: dict[str, float] = defaultdict(float)
    for record in records:
        for span in record.spans:
            counts[span.label] += span.score or 1
    sizes = {label: sum(len(one.text) for one in records if label not in one.uncovered) for label in counts}
    return {label: count / max(sizes[label], 1) for label, count in counts.items()}


def cut_offs_by_rate(labelled: Mapping[str, float], running: Mapping[str, float], usual: float) -> dict[str, float]:
    """People label sentences that have mentions, so a model expects too many. Its odds are too high by about as much
    as a type's rate in the labels exceeds its rate in running text, and the cut-off makes up for that."""
    cut_offs = {}
    for label, rate in labelled.items():
        odds = usual / (1 - usual) * max(rate / max(running.get(label, 0), 1e-9), 1)
        cut_offs[label] = round(min(odds / (1 + odds), _HIGHEST_CUT_OFF), 2)
    return cut_offs


def is_like_running_text(dev: Sequence[Record], running: Mapping[str, float] | None) -> bool:
    """With no pool to compare it with, a dev set is taken at its word."""
    return bool(dev) and (running is None or sum(mention_rates(dev).values()) < _RICHER * sum(running.values()))


def fitted_cut_offs(tagger: Tagger, dev: Sequence[Record]) -> dict[str, float]:
    """For each type, the cut-off that gives the best F1 on `dev`, as far as its mentions can show."""
    assert tagger.cut_offs
    verdicts = _verdicts(tagger, dev)
    half_f1 = sum(right for *_, right in verdicts) / max(len(verdicts) + sum(len(one.spans) for one in dev), 1)

    def fitted(label: str, usual: float) -> float:
        scores, right = np.array([own for type, *own in verdicts if type == label], float).reshape(-1, 2).T

        def worth(cut_off: float) -> float:
            moved = abs(math.log(cut_off / (1 - cut_off) * (1 - usual) / usual))
            return (right - half_f1)[scores >= cut_off].sum() - _EVIDENCE * half_f1 * moved

        return max((usual, *_CUT_OFFS), key=worth)

    return {label: fitted(label, usual) for label, usual in tagger.cut_offs.items()}
