"""How a stage is declared, and what its function is given."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple, get_type_hints

from ner_core.errors import EvertagError
from ner_core.progress import Progress
from ner_core.stages.result import Result
from ner_core.stages.sources import Source
from ner_core.stages.track import Track
from ner_core.store.files import fingerprint

Phase = Literal["read", "gather", "learn", "gate", "tag", "publish"]  # of a night, in order
Level = Literal["error", "alert", "notice"]  # an error fails the night, an alert is sent too, a notice is only shown
# Opens for the length of a crawl, and gives the address to use in place of the site's own, if any.
SiteOpener = Callable[[Source], AbstractContextManager[str | None]]


class NotReadyError(EvertagError):
    """A stage has nothing to work on yet, as before the first labels. That is no fault of a night."""


class CheckKind(NamedTuple):
    description: str
    level: Level
    repeats: bool = False  # it sums up other checks, so a night does not list it again


@dataclass(frozen=True)
class Options:
    """What one run asks for, beyond the config."""

    crawl: bool = False
    since: date | None = None
    until: date | None = None
    retag_limit: int | None = None
    allow_shrink: bool = False
    open_site: SiteOpener = lambda source: nullcontext()


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    description: str
    make: Callable[[Work], Result]
    result: type[Result]
    phase: Phase
    code: int  # raise it when the same inputs and settings would give another output
    needs: Sequence[str] = ()  # earlier stages; of one with other partitions, those that have a result
    uses: Sequence[str] = ()  # the same, but the stage can do without
    partitions: Literal["domain", "round"] | None = None
    settings: Callable[[Track], object] = lambda track: None  # all that it reads of the config
    outside: Callable[[Track, str], object] = lambda track, partition: None  # the state of any other input
    always: Callable[[Track, str], bool] = lambda track, partition: False  # only running it tells if there is work
    checks: Mapping[str, CheckKind] = field(default_factory=dict)
    options: Sequence[str] = ()  # the fields of `Options` that the UI offers for it
    chained: bool = False  # each partition builds on those before it
    in_place: bool = False  # it rewrites its files, so readers take its lock
    early: Phase | None = None  # a night runs it then too, so that new documents are tagged before any training

    def way(self, track: Track) -> str:
        """The code and settings, as one id."""
        return fingerprint(self.name, self.code, self.settings(track))


def stage(phase: Phase, *, code: int, **declared: Any) -> Callable[[Callable[[Work], Any]], Stage]:
    """Declare a function as the stage of its name. Its docstring is what the UI shows."""

    def declare(make: Callable[[Work], Any]) -> Stage:
        result = get_type_hints(make)["return"]
        return Stage(make.__name__, inspect.getdoc(make) or "", make, result, phase, code, **declared)

    return declare


class Step(NamedTuple):
    """A stage, or one partition of it."""

    stage: Stage
    partition: str = ""

    def __str__(self) -> str:
        return self.stage.name + (f"[{self.partition}]" if self.partition else "")


def by_partition[SomeResult: Result](results: Mapping[Step, Result], kind: type[SomeResult]) -> dict[str, SomeResult]:
    return {step.partition: result for step, result in results.items() if isinstance(result, kind)}


def only[SomeResult: Result](results: Mapping[Step, Result], kind: type[SomeResult]) -> SomeResult:
    (result,) = by_partition(results, kind).values()
    return result


@dataclass(frozen=True)
class Work:
    track: Track
    step: Step
    way: str
    inputs: Mapping[Step, Result]  # in the order of the list of stages
    options: Options
    progress: Progress
    last: Result | None  # the step's own last result
    last_stands: bool  # that result is whole, and was made this way

    @property
    def domain(self) -> str:
        return self.step.partition

    def each[SomeResult: Result](self, kind: type[SomeResult]) -> dict[str, SomeResult]:
        """The inputs of this kind, by partition."""
        return by_partition(self.inputs, kind)

    def find[SomeResult: Result](self, kind: type[SomeResult]) -> SomeResult | None:
        return next(iter(self.each(kind).values()), None)

    def need[SomeResult: Result](self, kind: type[SomeResult]) -> SomeResult:
        return only(self.inputs, kind)

    def earlier[SomeResult: Result](self, kind: type[SomeResult]) -> SomeResult | None:
        """The step's last result, for what it remembers."""
        return self.last if isinstance(self.last, kind) else None

    def standing[SomeResult: Result](self, kind: type[SomeResult]) -> SomeResult | None:
        """The step's last result, if only its inputs have changed, so that the stage may choose to keep it."""
        return self.earlier(kind) if self.last_stands else None
