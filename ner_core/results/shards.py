"""The files of one shard of a domain, from its documents to its results. They all hold the same documents."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ner_core.results.pieces import state_of
from ner_core.store.parquet import read_table
from ner_core.store.paths import TrackPaths
from ner_core.store.shards import shard_files


class Shard(NamedTuple):
    paths: TrackPaths
    domain: str
    documents: Path
    has_objects: bool

    @property
    def name(self) -> str:
        return f"{self.domain}/{self.documents.stem}"

    @property
    def links(self) -> Path:
        return self.paths.links(self.domain) / self.documents.name

    @property
    def proposals(self) -> Path:
        return self.paths.proposals(self.domain) / self.documents.name

    @property
    def mentions(self) -> Path:
        return self.paths.mentions(self.domain) / self.documents.name

    @property
    def cells(self) -> Path:
        return self.paths.pieces("tables") / f"{self.name}.cells.parquet"

    @property
    def results_state(self) -> object:
        """Changes with anything that the graph and the report read of this shard."""
        return [state_of(file) for file in (self.documents, self.mentions, self.cells)]


def shards_of(paths: TrackPaths, domains: Sequence[str], of_objects: Collection[str]) -> Iterator[Shard]:
    for domain in domains:
        for file in shard_files(paths.documents(domain)):
            yield Shard(paths, domain, file, domain in of_objects)


def read_or_empty(file: Path, schema: pa.Schema) -> pa.Table:
    """A shard has no file until it has been tagged."""
    return read_table(file, schema.names) if file.exists() else schema.empty_table()
