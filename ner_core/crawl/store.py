"""One domain's raw pages, in two files that only grow.

`bodies.pack` holds the compressed bodies, and `index.jsonl` a line for each. A page exists once its line is complete,
and the line is written only when the body is on disk, so a kill or a full disk leaves at most an unused tail.
"""

import hashlib
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

import orjson
from filelock import FileLock

from ner_core.crawl.addresses import host_of
from ner_core.errors import EvertagError
from ner_core.store.files import FORMAT_VERSION, check_format, fingerprint


@dataclass(frozen=True, slots=True)
class Page:
    id: str
    url: str
    body: bytes
    published: date | None = None  # as the feed or the address gave it
    content_type: str = ""


class _Row(NamedTuple):
    url: str
    published: str | None
    content_type: str
    digest: str
    offset: int
    size: int


def _digest(page: Page) -> str:
    """Blind to the page's own host, which its links may spell out."""
    body = page.body.replace(host_of(page.url).encode(), b"") if page.url else page.body
    return hashlib.sha256(body).hexdigest()[:16]


def _write_at(path: Path, offset: int, content: bytes) -> None:
    with path.open("ab") as file:
        file.truncate(offset)  # what an unfinished write left
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


class PageStore:
    """Any number of processes may read and add at once. A page, once added, never changes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index_path = folder / "index.jsonl"
        self._pack_path = folder / "bodies.pack"
        self._rows: dict[str, _Row] = {}
        self._index_end = 0
        self._pack_end = 0

    def _current(self) -> dict[str, _Row]:
        """The rows, after reading any lines that are new since the last look."""
        if not self._index_path.exists():
            return self._rows
        with self._index_path.open("rb") as file:
            file.seek(self._index_end)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                try:
                    content = orjson.loads(line)
                    check_format(content.pop("format"), self._index_path)
                    page_id = content.pop("id")
                    self._rows[page_id] = row = _Row(**content)
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    raise EvertagError(f"{self._index_path}, line {len(self._rows) + 1}, is damaged") from error
                self._index_end += len(line)
                self._pack_end = row.offset + row.size
        return self._rows

    def __len__(self) -> int:
        return len(self._current())

    def index(self) -> Mapping[str, str]:
        """Each page's content digest, in id order."""
        rows = self._current()
        return {page_id: rows[page_id].digest for page_id in sorted(rows)}

    @property
    def version(self) -> str:
        """Depends on the pages alone: not on their order, their host or when they were fetched."""
        return fingerprint(self.index())

    def add(self, page: Page) -> None:
        """Keep `page`, unless its id is here already."""
        packed = zlib.compress(page.body)
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "append.lock"):
            if page.id in self._current():
                return
            if not self._rows and not self._index_path.exists():
                if self._pack_path.exists():
                    raise EvertagError(f"{self._index_path} is missing: restore it, or move {self.folder} away")
                self._index_path.touch()
            published = page.published.isoformat() if page.published else None
            row = _Row(page.url, published, page.content_type, _digest(page), self._pack_end, len(packed))
            line = orjson.dumps({"format": FORMAT_VERSION, "id": page.id, **row._asdict()}) + b"\n"
            _write_at(self._pack_path, self._pack_end, packed)
            _write_at(self._index_path, self._index_end, line)

    def read(self, ids: Iterable[str]) -> Iterator[Page]:
        rows = self._current()
        for page_id in ids:
            row = rows[page_id]
            with self._pack_path.open("rb") as pack:
                pack.seek(row.offset)
                try:
                    body = zlib.decompress(pack.read(row.size))
                except zlib.error as error:
                    raise EvertagError(f"Page {page_id} in {self._pack_path} is damaged: {error}") from error
            published = date.fromisoformat(row.published) if row.published else None
            yield Page(page_id, row.url, body, published, row.content_type)
