"""A table of rows by document that is updated a few documents at a time.

A small table is one file. In a larger one a document's id picks its file. Rows are in id order, so the files are the
same however the table was built up.
Each file also records what its documents' rows were made from, so rows and record change together or not at all.
"""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.errors import DamagedError
from ner_core.progress import Progress, now_and_then
from ner_core.store.files import fingerprint
from ner_core.store.parquet import opened_table, read_table, write_table

SHARDS = 32
FEW_DOCUMENTS = 300  # up to which a table is one file, since each file costs every stage a few milliseconds
_WHOLE = -1  # the number of that file. While it is there, it is the table, and any other file is a leftover.
ID = "document_id"
_STAMPS, _FOLLOWS = b"evertag.stamps", b"evertag.follows"

MakeRows = Callable[[list[list[str]]], Iterable[pa.Table]]  # given the ids of each file, yields a table for each


class Stamp(NamedTuple):
    """A document's rows come from this version of its content, through this version of the stage's tool."""

    content: str
    tool: str


class _Footer(NamedTuple):
    stamps: bytes = b"{}"  # as JSON
    follows: str = ""  # the state of the source's file that all these rows are up to date with
    rows: int = 0

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.stamps).hexdigest()

    def parsed(self) -> dict[str, Stamp]:
        return {id: Stamp(*stamp) for id, stamp in orjson.loads(self.stamps).items()}


def _file_in(folder: Path, shard: int) -> Path:
    return folder / ("part-all.parquet" if shard == _WHOLE else f"part-{shard:02}.parquet")


def shard_files(folder: Path) -> list[Path]:
    return [whole] if (whole := _file_in(folder, _WHOLE)).exists() else sorted(folder.glob("part-*.parquet"))


def _shard_of(id: str) -> int:
    return zlib.crc32(id.encode()) % SHARDS


def _by_shard(ids: Iterable[str], is_split: bool) -> dict[int, list[str]]:
    groups = defaultdict(list)
    for id in sorted(ids):
        groups[_shard_of(id) if is_split else _WHOLE].append(id)
    return dict(sorted(groups.items()))


def _has_id(table: pa.Table, ids: Collection[str]) -> pa.ChunkedArray:
    return pc.is_in(table[ID], pa.array(ids, pa.string()))


@dataclass(frozen=True)
class Changes:
    """What a table lacks."""

    changed: Mapping[str, Stamp]
    removed: Collection[str] = ()
    retooled: Collection[str] = ()  # those of `changed` whose content is as it was
    follows: Mapping[int, str] = field(default_factory=dict)  # each file's `_Footer.follows` afterwards

    def without(self, put_off: Collection[str]) -> Changes:
        ids, behind = set(put_off), {shard for id in put_off for shard in (_shard_of(id), _WHOLE)}
        changed = {id: stamp for id, stamp in self.changed.items() if id not in ids}
        follows = {shard: state for shard, state in self.follows.items() if shard not in behind}
        return replace(self, changed=changed, retooled=[id for id in self.retooled if id not in ids], follows=follows)


def outdated(found: Mapping[str, Stamp], wanted: Mapping[str, Stamp]) -> dict[str, Stamp]:
    return {id: stamp for id, stamp in wanted.items() if found.get(id) != stamp}


@dataclass(frozen=True)
class ShardedTable:
    folder: Path
    schema: pa.Schema
    content_column: str | None = None  # in a table with a row for each document, the digest of that row
    split_like: ShardedTable | None = None  # a table whose files these must match, even while they hold fewer rows

    def _file(self, shard: int) -> Path:
        return _file_in(self.folder, shard)

    @property
    def _is_split(self) -> bool:
        return not self._file(_WHOLE).exists() and any(self._file(shard).exists() for shard in range(SHARDS))

    def _shards(self) -> Sequence[int]:
        return range(SHARDS) if self._is_split else [_WHOLE]

    def files(self) -> list[Path]:
        return shard_files(self.folder)

    def parts(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        return (read_table(file, columns) for file in self.files())

    def read(self, columns: Sequence[str]) -> pa.Table:
        return pa.concat_tables([self.schema.empty_table().select(columns), *self.parts(columns)])

    def rows_of(self, ids: Iterable[str]) -> pa.Table:
        parts = [(read_table(self._file(shard)), group) for shard, group in _by_shard(ids, self._is_split).items()]
        return pa.concat_tables([self.schema.empty_table(), *(part.filter(_has_id(part, ids)) for part, ids in parts)])

    def _footer(self, shard: int) -> _Footer:
        """A file that is damaged, or has the columns of an earlier version, counts as empty and so is made again."""
        try:
            with opened_table(self._file(shard)) as file:
                schema, rows = file.schema_arrow, file.metadata.num_rows
        except FileNotFoundError, DamagedError:
            return _Footer()
        if schema.names != self.schema.names:
            return _Footer()
        marks = schema.field(ID).metadata
        return _Footer(marks[_STAMPS], marks.get(_FOLLOWS, b"").decode(), rows)

    def stamps(self, near: Iterable[str] | None = None) -> dict[str, Stamp]:
        """Of every document in the table, those with no rows too; or only in the files that hold the ids `near`."""
        shards = self._shards() if near is None else _by_shard(near, self._is_split)
        return {id: stamp for shard in shards for id, stamp in self._footer(shard).parsed().items()}

    def drop_unreadable(self) -> None:
        for shard in self._shards():
            if self._footer(shard) == _Footer():
                self._file(shard).unlink(missing_ok=True)

    def version(self) -> str:
        return fingerprint([self._footer(shard).digest for shard in self._shards()])

    def row_count(self) -> int:
        return sum(self._footer(shard).rows for shard in self._shards())

    def first_rows(self, columns: Sequence[str], count: int = 5) -> list[dict[str, Any]]:
        return next(filter(len, self.parts(columns)), self.schema.empty_table())[:count].to_pylist()

    def _offered(self, shard: int, footer: _Footer) -> dict[str, Stamp]:
        """The stamps as a follower sees them: a document that is cleaned anew to the same text has not changed."""
        if not (self.content_column and footer.rows):
            return footer.parsed()
        ids, digests = read_table(self._file(shard), [ID, self.content_column]).to_pydict().values()
        return {id: Stamp(digest, "") for id, digest in zip(ids, digests, strict=True)}

    def behind(self, source: ShardedTable, tool: str) -> Changes:
        """What is to do for this table to be `source` through `tool`. Only the files that have changed are read."""
        chained = cache(lambda earlier_tool: fingerprint(earlier_tool, tool))
        found, wanted, follows = dict[str, Stamp](), dict[str, Stamp](), dict[int, str]()
        if not (are_alike := self._is_split == source._is_split):
            found = self.stamps()
        for shard in source._shards():
            theirs, ours = source._footer(shard), self._footer(shard) if are_alike else _Footer()
            if (state := fingerprint(theirs.digest, tool)) != ours.follows:
                offered, follows[shard] = source._offered(shard, theirs), state
                wanted |= {id: Stamp(stamp.content, chained(stamp.tool)) for id, stamp in offered.items()}
                found |= ours.parsed()
        changed = outdated(found, wanted)
        retooled = [id for id, stamp in changed.items() if id in found and found[id].content == stamp.content]
        return Changes(changed, found.keys() - wanted.keys(), retooled, follows)

    def follow(self, source: ShardedTable, tool: str, make_rows: MakeRows, progress: Progress) -> Changes:
        changes = self.behind(source, tool)
        self.update(changes, make_rows, progress)
        return changes

    def update(self, changes: Changes, make_rows: MakeRows, progress: Progress) -> None:
        """Replace the changed rows a file at a time: memory is bounded, and a killed run keeps its work."""
        ends_split = self.split_like._is_split if self.split_like else self._will_be_large(changes)
        if ends_split and self._file(_WHOLE).exists():
            self._split()
        self._apply(changes, ends_split or self._is_split, make_rows, progress)
        if not ends_split and self._is_split:
            self._join(changes.follows.get(_WHOLE, ""))

    def _will_be_large(self, changes: Changes) -> bool:
        ids, removed = set(changes.changed), set(changes.removed)
        for shard in self._shards():
            if len(ids) <= FEW_DOCUMENTS:
                ids |= self._footer(shard).parsed().keys() - removed
        return len(ids) > FEW_DOCUMENTS

    def _split(self) -> None:
        self._remove_shards()
        stamps = self.stamps()
        for shard, ids in _by_shard(stamps, is_split=True).items():
            self._write(shard, self.rows_of(ids), {id: stamps[id] for id in ids}, "")
        self._file(_WHOLE).unlink()

    def _join(self, follows: str) -> None:
        if stamps := self.stamps():
            self._write(_WHOLE, self.rows_of(stamps), stamps, follows)
        self._remove_shards()

    def _remove_shards(self) -> None:
        for file in self.folder.glob("part-[0-9]*.parquet"):
            file.unlink()

    def _apply(self, changes: Changes, is_split: bool, make_rows: MakeRows, progress: Progress) -> None:
        if not is_split:
            self._remove_shards()  # of a run that was killed while it split or joined them
        fresh_ids, removed_ids = _by_shard(changes.changed, is_split), _by_shard(changes.removed, is_split)
        marked = [shard for shard in changes.follows if is_split == (shard != _WHOLE)]
        made = iter(make_rows(list(fresh_ids.values())) if fresh_ids else ())
        progress, done = now_and_then(progress), 0
        for shard in sorted({*fresh_ids, *removed_ids, *marked}):
            fresh, stamps = fresh_ids.get(shard, []), self._footer(shard).parsed()
            parts, leaving = [next(made) if fresh else self.schema.empty_table()], {*fresh, *removed_ids.get(shard, ())}
            if stamps := {id: stamp for id, stamp in stamps.items() if id not in leaving}:
                before = read_table(self._file(shard))
                parts.append(before.filter(pc.invert(_has_id(before, leaving))))
            if stamps := stamps | {id: changes.changed[id] for id in fresh}:
                self._write(shard, pa.concat_tables(parts), stamps, changes.follows.get(shard, ""))
            else:
                self._file(shard).unlink(missing_ok=True)
            done += len(fresh)
            progress(f"{done:,} of {len(changes.changed):,} documents")

    def _write(self, shard: int, rows: pa.Table, stamps: Mapping[str, Stamp], follows: str) -> None:
        record = orjson.dumps({id: list(stamps[id]) for id in sorted(stamps)})
        id_field = self.schema.field(ID).with_metadata({_STAMPS: record, _FOLLOWS: follows})
        rows = rows.sort_by(ID).combine_chunks()  # stable, so a document's rows keep their order
        write_table(self._file(shard), rows.set_column(rows.column_names.index(ID), id_field, rows[ID]))
