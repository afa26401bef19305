"""A table of rows by document that is updated a few documents at a time.

A document's id picks its file, and rows are in id order, so the files are the same however the table was built up.
Each file also records what its documents' rows were made from, so rows and record change together or not at all.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.progress import now_and_then
from ner_core.store.files import fingerprint
from ner_core.store.parquet import read_table, write_table

SHARDS = 32
ID = "document_id"
_STAMPS = b"evertag.stamps"


class Stamp(NamedTuple):
    """A document's rows come from this version of its content, through this version of the stage's tool."""

    content: str
    tool: str


def _by_shard(ids: Iterable[str]) -> dict[int, list[str]]:
    groups = defaultdict(list)
    for id in sorted(ids):
        groups[zlib.crc32(id.encode()) % SHARDS].append(id)
    return dict(sorted(groups.items()))


def _stamps_in(table: pa.Table) -> dict[str, Stamp]:
    return {id: Stamp(*stamp) for id, stamp in orjson.loads(table.schema.field(ID).metadata[_STAMPS]).items()}


def _has_id(table: pa.Table, ids: Collection[str]) -> pa.ChunkedArray:
    return pc.is_in(table[ID], pa.array(ids, pa.string()))


def version_of(stamps: Mapping[str, Stamp]) -> str:
    return fingerprint(stamps)


def outdated(found: Mapping[str, Stamp], wanted: Mapping[str, Stamp]) -> dict[str, Stamp]:
    return {id: stamp for id, stamp in wanted.items() if found.get(id) != stamp}


@dataclass(frozen=True)
class ShardedTable:
    folder: Path
    schema: pa.Schema

    def _file(self, shard: int) -> Path:
        return self.folder / f"part-{shard:02}.parquet"

    def parts(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        return (read_table(file, columns) for file in sorted(self.folder.glob("part-*.parquet")))

    def read(self, columns: Sequence[str]) -> pa.Table:
        return pa.concat_tables([self.schema.empty_table().select(columns), *self.parts(columns)])

    def rows_of(self, ids: Iterable[str]) -> pa.Table:
        parts = [(read_table(self._file(shard)), group) for shard, group in _by_shard(ids).items()]
        return pa.concat_tables([self.schema.empty_table(), *(part.filter(_has_id(part, ids)) for part, ids in parts)])

    def stamps(self) -> dict[str, Stamp]:
        """Every document in the table, those with no rows too."""
        return {id: stamp for part in self.parts([ID]) for id, stamp in _stamps_in(part).items()}

    def tools(self) -> set[str]:
        return {stamp.tool for stamp in self.stamps().values()}

    def update(
        self,
        changed: Mapping[str, Stamp],
        removed: Collection[str],
        make_rows: Callable[[list[list[str]]], Iterable[pa.Table]],
        progress: Callable[[str], None],
    ) -> None:
        """Replace the rows of `changed`, a file at a time: memory is bounded, and a killed run keeps its work.

        `make_rows` is given the ids of each file, and yields a table for each.
        """
        groups, progress, done = _by_shard(changed), now_and_then(progress), 0
        made = iter(make_rows(list(groups.values())))
        for shard, ids in _by_shard([*changed, *removed]).items():
            file, fresh = self._file(shard), groups.get(shard, [])
            stamps, parts = {}, [next(made) if fresh else self.schema.empty_table()]
            if file.exists():
                before = read_table(file)
                stamps = {id: stamp for id, stamp in _stamps_in(before).items() if id not in removed}
                parts.append(before.filter(pc.invert(_has_id(before, ids))))
            stamps |= {id: changed[id] for id in fresh}
            if stamps:
                self._write(file, pa.concat_tables(parts), stamps)
            else:
                file.unlink()
            done += len(fresh)
            progress(f"{done:,} of {len(changed):,} documents")

    def _write(self, file: Path, rows: pa.Table, stamps: Mapping[str, Stamp]) -> None:
        record = orjson.dumps({id: list(stamps[id]) for id in sorted(stamps)})
        id_field = self.schema.field(ID).with_metadata({_STAMPS: record})
        rows = rows.sort_by(ID).combine_chunks()  # stable, so a document's rows keep their order
        write_table(file, rows.set_column(rows.column_names.index(ID), id_field, rows[ID]))
