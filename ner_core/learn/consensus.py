"""Two teachers' soft labels as one, and how far each is to be trusted."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ner_core.corpus.records import Record, Span
from ner_core.learn.evaluation import score

_LOWEST, _HIGHEST = 0.004, 0.9995  # a mention that a teacher does not list, and one that it is certain of
_NEGLIGIBLE = 0.02
_WEIGHTS = (0.0, 0.4, 0.6, 0.8, 1.0)
_NOISE = 0.01  # the F1 by which another weight must beat the usual one


def _log_odds(chance: float) -> float:
    chance = min(max(chance, _LOWEST), _HIGHEST)
    return math.log(chance / (1 - chance))


def consensus(first: Record, second: Record, weight: float) -> Record:
    """Each mention's mean log-odds, in which the second has `weight`. The surer of two that disagree prevails."""
    chances = [{span._replace(score=None): span.score or 1 for span in one.spans} for one in (first, second)]
    spans: list[Span] = []
    for span in sorted(chances[0].keys() | chances[1].keys()):
        own, other = (_log_odds(one.get(span, 0)) for one in chances)
        if (chance := 1 / (1 + math.exp(-(1 - weight) * own - weight * other))) > _NEGLIGIBLE:
            spans.append(span._replace(score=chance))
    return replace(first, spans=spans)


def likely(soft: Record) -> Record:
    """Only the mentions that are more likely than not."""
    spans: list[Span] = []
    for span in soft.spans:
        if (span.score or 1) > 0.5 and (not spans or spans[-1].end <= span.start):
            spans.append(span)
    return replace(soft, spans=spans)


def fitted_weight(first: Sequence[Record], second: Sequence[Record], dev: Sequence[Record], usual: float) -> float:
    """The second teacher's weight, given both teachers' soft labels of `dev`. At 0 it is not worth its time."""

    def f1(weight: float) -> float:
        agreed = [likely(consensus(one, other, weight)) for one, other in zip(first, second, strict=True)]
        return score(dev, agreed).f1 + _NOISE * (weight == usual)

    return max((usual, *_WEIGHTS), key=f1)
