"""Files that are each made from one shard, and kept until what they were made from changes.

Whole-corpus files are put together from them, so that one more document costs one shard's work.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from ner_core.errors import EvertagError
from ner_core.store.files import fingerprint, read_json, whole_file, write_json
from ner_core.store.parquet import write_table


def state_of(file: Path | None) -> tuple[int, ...] | None:
    """Files are replaced whole, so this changes whenever the content does."""
    if file is None or not file.exists():
        return None
    found = file.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns


@dataclass
class PieceCache:
    folder: Path
    tool: str
    known: dict[str, str]
    wanted: dict[str, str] = field(default_factory=dict)

    def _keep(self, file: Path, made_from: object, write: Callable[[], None]) -> Path:
        if self.known.get(str(file)) != (mark := fingerprint(self.tool, made_from, state_of(file))):
            write()
            mark = fingerprint(self.tool, made_from, state_of(file))
        self.wanted[str(file)] = mark
        return file

    def parquet(self, file: Path, made_from: object, make: Callable[[], pa.Table]) -> Path:
        return self._keep(file, made_from, lambda: write_table(file, make()))

    def text(self, name: str, made_from: object, make: Callable[[], bytes | pa.Buffer]) -> Path:
        def write() -> None:
            with whole_file(self.folder / name) as draft:
                draft.write_bytes(make())

        return self._keep(self.folder / name, made_from, write)

    def table(self, name: str, made_from: object, make: Callable[[], pa.Table]) -> pa.Table:
        """In Arrow's own format, which costs nothing to read."""

        def serialised() -> pa.Buffer:
            table, sink = make(), pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table.combine_chunks())
            return sink.getvalue()

        with pa.memory_map(str(self.text(f"{name}.arrows", made_from, serialised))) as source:
            return pa.ipc.open_stream(source).read_all()


@contextmanager
def kept_pieces(folder: Path, tool: str, also_in: Sequence[Path] = ()) -> Iterator[PieceCache]:
    """Afterwards, `folder` and the folders `also_in` hold only the pieces that were asked for."""
    index, known = folder / "index.json", {}
    with suppress(FileNotFoundError, EvertagError):  # with no index, every piece is made again
        known = read_json(index)["pieces"]
    pieces = PieceCache(folder, tool, known)
    yield pieces
    for path in sorted((path for root in (folder, *also_in) for path in root.rglob("*")), reverse=True):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()
        elif path.is_file() and path != index and str(path) not in pieces.wanted:
            path.unlink()
    write_json(index, {"pieces": pieces.wanted})
