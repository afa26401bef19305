"""What a night tells its owner."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ner_core.stages.ledger import Ledger
from ner_core.stages.stage import Level, Step
from ner_core.stages.track import Track


class Finding(NamedTuple):
    """A failed step or check."""

    level: Level
    track: str
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


def findings_of(track: Track, steps: Iterable[Step], failed: Mapping[Step, str] = {}) -> Iterator[Finding]:
    """As the ledger has them. `failed` adds the failures that a full disk may have kept out of it."""
    ledger = Ledger(track.paths)
    for step in steps:
        place = f"{track.name}/{step}"
        if reason := failed.get(step) or ledger.failure(step):
            yield Finding("error", track.name, place, reason)
        elif step.stage.checks and (result := ledger.result(step)):
            for name, kind in step.stage.checks.items():
                if not (kind.repeats or (check := result.checks.get(name)) is None or check.passed):
                    yield Finding(kind.level, track.name, place, check.message)
