"""Whether a candidate may replace the champion, and why. docs/gate.md gives the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ner_core.corpus.records import Record
from ner_core.learn.evaluation import Interval, Scores, paired_interval, score
from ner_core.review.contender import Contender, fair_to_both
from ner_core.review.panel import Panel
from ner_core.review.settings import GateSettings

STARTER = "evertag_starter"  # marks the labels that `evertag init` gives, which are there to be replaced
_TAIL = 0.025  # of the resamples: a fall is beyond noise if the 95% interval that `compare` shows lies below zero
_SECOND_TAIL = 0.16  # one standard error: all that a model may trail the best by if it trails the champion too
_TYPE_TAIL = 0.01  # less, since each type is one more chance of a false alarm
_ENOUGH_MENTIONS = 50  # a smaller dev set may miss even a large fall
_KEPT_SHARE = 0.7  # of the labelled mentions; a model with fewer has lost much
_MENTIONS_TO_BEAT_WEAK = 100


class Verdict(NamedTuple):
    passed: bool
    message: str
    is_best: bool = False  # later candidates must keep up with this one


def _mentions(records: Sequence[Record]) -> int:
    return sum(len(record.spans) for record in records)


@dataclass(frozen=True)
class _Match:
    """The candidate against one earlier model."""

    name: str  # of the earlier model, in a sentence
    old: Contender
    new: Contender
    dev: Sequence[Record]

    @cached_property
    def sides(self) -> list[list[Record]]:
        return fair_to_both(self.dev, self.old, self.new)

    @cached_property
    def scores(self) -> list[Scores]:
        gold, *found = self.sides
        return [score(gold, own) for own in found]

    @property
    def dev_mentions(self) -> int:
        return _mentions(self.sides[0])

    @property
    def lead(self) -> float:
        return self.scores[1].f1 - self.scores[0].f1

    @cached_property
    def labelled_mentions(self) -> tuple[int, int]:
        """The old model's and the new one's. Starter labels count only for a model that has no others."""
        own = [[record for record in model.train if STARTER not in record.extra] for model in (self.old, self.new)]
        before, after = own if own[1] else (self.old.train, self.new.train)
        return _mentions(before), _mentions(after)

    def __str__(self) -> str:
        before, after = self.scores
        text = f"F1 {100 * after.f1:.2f} against {100 * before.f1:.2f} for {self.name}"
        if learned := len(self.dev) - len(self.sides[0]):
            text += f", without the {learned:,} dev sentences that one of them learned"
        if added := self.new.types - self.old.types:
            text += f", leaving aside the new {', '.join(sorted(added))}"
        return text

    def _interval(self, tail: float, label: str | None = None) -> Interval:
        gold, old, new = self.sides
        return paired_interval(gold, old, new, label, tail=tail)

    def _beyond_noise(self, tail: float, label: str | None = None) -> bool:
        return self._interval(tail, label).high < 0

    def falls(self, settings: GateSettings) -> Iterator[str]:
        if not self.dev_mentions:
            return
        if self.lead < 0 and self._beyond_noise(_TAIL):
            yield f"{self}, which is more than the dev set's noise"
        for label, before in self.scores[0].by_type.items():
            after = self.scores[1].by_type.get(label, before)  # absent only if dev has none
            is_large = before.support >= settings.type_support and before.f1 - after.f1 > settings.type_drop
            if is_large and self._beyond_noise(_TYPE_TAIL, label):
                fall = f"{label} falls from {100 * before.f1:.1f} to {100 * after.f1:.1f}"
                yield f"{fall} on {before.support:,} dev mentions, which is more than noise ({self})"

    @property
    def is_behind(self) -> bool:
        return self.lead < 0 and self._beyond_noise(_SECOND_TAIL)

    def second_opinion(self, panel: Panel) -> tuple[bool, str] | None:
        """If dev cannot tell them apart, the new one must gain beyond noise with the panel, or trail in neither."""
        if self._interval(_TAIL).low > 0:
            return None
        majority, old, new = panel.sides(self.old, self.new)
        if _mentions(majority) < _ENOUGH_MENTIONS:
            return None
        lead = paired_interval(majority, old, new, tail=_TAIL)
        before, after = (f"{100 * score(majority, own).f1:.1f}" for own in (old, new))
        said = (
            f"{self}, which is within the dev set's noise. On {len(majority):,} unlabelled sentences, its agreement "
            f"with the new labels and the other recent models is {after} against {before}"
        )
        if lead.low > 0 or min(lead.difference, self.lead) >= 0:
            return True, said
        return False, f"{said}, so it is not yet shown to be as good"

    @property
    def loss(self) -> str:
        """Of labels, in words, if it is large."""
        before, after = self.labelled_mentions
        if self.new.is_weak and not self.old.is_weak:
            return f"{self.name} learned from labels, and now there are none"
        if after < _KEPT_SHARE * before:
            return f"it learned from {after:,} labelled mentions, and {self.name} from {before:,}"
        return ""

    @property
    def is_won(self) -> bool:
        """A model that lacks a type cannot guard it, and so cannot stay the best."""
        before, after = self.labelled_mentions
        return bool(self.new.types - self.old.types) or (self.lead >= 0 if self.dev_mentions else after >= before)


def _unscored(match: _Match) -> tuple[bool, str]:
    mentions = _mentions(match.new.train)
    if match.old.is_weak and not match.new.is_weak and mentions < _MENTIONS_TO_BEAT_WEAK:
        few = f"{mentions} labelled mentions are unlikely to beat the champion's weak labels"
        return False, f"{few}. Label {_MENTIONS_TO_BEAT_WEAK}, or a dev set to compare them on"
    lack = "no dev mention is fair to both models" if match.dev else "there is no dev set"
    return True, f"{lack}, and it has not lost much of the champion's labels"


def _decided(matches: Sequence[_Match], settings: GateSettings, panel: Panel) -> tuple[bool, str]:
    """The first match is with the champion."""
    for match in matches:
        if fall := next(match.falls(settings), None):
            return False, f"{fall}; {match.loss}" if match.loss else fall
        if match.loss and match.dev_mentions < _ENOUGH_MENTIONS:
            return (
                False,
                f"{match.loss}, with {'too small a' if match.dev else 'no'} dev set to show that this does no harm",
            )
    match = matches[0]
    if not match.dev_mentions:
        return _unscored(match)
    gain = match.new.gain_over(match.old)
    if match.lead < 0 and (match.loss or not gain):
        return False, f"{match}, and {match.loss or 'it has learned nothing new'}"
    if match.lead < 0 and len(matches) > 1 and matches[1].is_behind:
        return False, f"{match}, and such losses add up: {matches[1]}"
    if opinion := match.second_opinion(panel):
        return opinion
    if match.lead >= 0:
        return True, str(match)
    return True, f"{match}, which is within the dev set's noise, and it has learned {gain}"


def verdict(
    candidate: Contender,
    champion: Contender,
    best: Contender | None,
    dev: Sequence[Record],
    settings: GateSettings,
    panel: Panel,
) -> Verdict:
    """`best` is the best earlier champion, if that is another model, so that small losses cannot add up."""
    matches = [_Match("the champion", champion, candidate, dev)]
    if best:
        matches.append(_Match(f"the earlier champion {best.version}", best, candidate, dev))
    passed, reason = _decided(matches, settings, panel)
    if gone := champion.types - candidate.types:
        reason += f". Its labels have no {', '.join(sorted(gone))}"
    return Verdict(passed, f"{'Passed' if passed else 'Refused'}: {reason}.", passed and matches[-1].is_won)
