"""What every stage function takes and returns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.stages.config import TrackConfig
from ner_core.store.files import read_if_there, write_json
from ner_core.store.paths import TrackPaths


class Check(NamedTuple):
    passed: bool
    message: str


@dataclass(frozen=True)
class Outcome:
    """A stage's result. `version` changes only if its output does; `summary` is one line for a log."""

    version: str
    summary: str
    report: dict[str, Any] = field(default_factory=dict)
    checks: dict[str, Check] = field(default_factory=dict)


class BusyError(EvertagError):
    """Another process holds the lock."""


@dataclass(frozen=True)
class Track:
    config: TrackConfig
    paths: TrackPaths
    progress: Callable[[str], None] = lambda message: None

    @property
    def name(self) -> str:
        return self.paths.track

    @property
    def lang(self) -> Lang:
        return self.config.language

    @property
    def domains(self) -> list[str]:
        return list(self.config.domains)

    @contextmanager
    def lock(self, name: str, domain: str = "", wait: bool = True) -> Iterator[None]:
        """Be the only writer of something. The system releases the lock however the process ends."""
        path = self.paths.lock(name, domain)
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not wait:
                raise BusyError(f"Another run is working on {self.paths.root}. Try again when it ends.") from None
            self.progress(f"waiting for another run to finish with {name} {domain}".strip())
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def recall(self, stage: str, domain: str = "") -> dict[str, Any]:
        return read_if_there(self.paths.notes(stage, domain))

    def remember(self, stage: str, domain: str = "", /, **notes: Any) -> None:
        if notes != self.recall(stage, domain):
            write_json(self.paths.notes(stage, domain), notes)
