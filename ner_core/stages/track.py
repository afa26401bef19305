"""A track: its config, and where its files are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ner_core.corpus.domain_tables import DomainTables
from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.progress import Progress
from ner_core.stages.config import TrackConfig
from ner_core.store.locks import locked
from ner_core.store.paths import TrackPaths
from ner_core.store.registry import Registry


class BusyError(EvertagError):
    """Another process holds the lock."""


@dataclass(frozen=True)
class Track:
    config: TrackConfig
    paths: TrackPaths

    @property
    def name(self) -> str:
        return self.paths.track

    @property
    def lang(self) -> Lang:
        return self.config.language

    @property
    def domains(self) -> list[str]:
        return list(self.config.domains)

    @property
    def registry(self) -> Registry:
        return Registry(self.paths)

    def tables(self, domain: str) -> DomainTables:
        return DomainTables.of(self.paths, domain)

    @contextmanager
    def lock(self, name: str, part: str = "", wait: bool = True, progress: Progress | None = None) -> Iterator[None]:
        """Be the only writer of something."""

        def if_busy() -> None:
            if not wait:
                raise BusyError(f"Another run is working on {self.paths.root}. Try again when it ends.") from None
            if progress:
                progress(f"waiting for another run to finish with {name} {part}".strip())

        with locked(self.paths.lock(name, part), if_busy):
            yield
