"""How one cell's proposals stand among each other, and against the value that the page was given."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ner_core.results.linking.periods import RANGE
from ner_core.results.linking.places import lies_in
from ner_core.results.objects.cues import WEIGHTS, Proposal

_LIKELY = 1.0  # in log odds


class Linked(NamedTuple):
    """What a value stands for."""

    name: str
    entity_id: str | None
    node: int
    path: str | None

    @property
    def widest(self) -> str:
        return self.path.partition("/")[0] if self.path else str(self.node)

    def agrees_with(self, other: Linked) -> bool:
        """清 agrees with 清/乾隆, and 法门寺 with 法门寺地宫."""
        if self.path and other.path:
            return f"{self.path}/".startswith(f"{other.path}/") or f"{other.path}/".startswith(f"{self.path}/")
        return self.node == other.node or self.name in other.name or other.name in self.name


def cues_among(proposals: Sequence[Proposal], links: Sequence[Linked]) -> Iterator[list[str]]:
    votes: dict[str, float] = defaultdict(float)
    for proposal, link in zip(proposals, links, strict=True):
        votes[link.widest] += 1 / (proposal.place + 2)
    for place, link in enumerate(links):
        signs = {
            "first": place == 0,
            "unlinked": link.entity_id is None,
            "range": RANGE in (link.path or ""),
            "unopposed": len(votes) == 1,
            "leading": votes[link.widest] == max(votes.values()),
            "outvoted": votes[link.widest] < max(votes.values()) / 2,
        }
        yield [cue for cue, holds in signs.items() if holds]


def odds_of(cues: Sequence[Sequence[str]], links: Sequence[Linked], role: str | None) -> list[float]:
    odds = [sum(WEIGHTS[role].get(cue, 0) for cue in of_one) for of_one in cues]
    if role != "find_spot":
        return odds
    # Where a page says both 辽宁 and 辽宁喀左 of its object, the address that says more comes first.
    places = [(link.entity_id or "", own) for link, own in zip(links, odds, strict=True)]
    return [
        min([own, *(other - 0.1 for fuller, other in places if other > _LIKELY and lies_in(fuller, place))])
        for place, own in places
    ]


def verdicts(
    given: Linked | None, is_correction: bool, links: Sequence[Linked], odds: Sequence[float]
) -> list[bool | None]:
    """Which proposals are right and wrong, as far as a field or a correction shows it."""
    agreeing = [at for at, link in enumerate(links) if given and link.agrees_with(given)]
    if not (agreeing or is_correction):  # a field that the text does not repeat shows nothing
        return [None] * len(links)
    # A glossary may name the same place. Only the likeliest of those that agree is taken to be of the object.
    likeliest = max(agreeing, key=odds.__getitem__, default=None)
    return [at == likeliest or None if at in agreeing else False for at in range(len(links))]
