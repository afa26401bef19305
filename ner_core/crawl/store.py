"""One domain's raw pages, in two files that only grow.

`index.jsonl` gains a line when a page is stored, edited or found unchanged, and a page's last line holds. A line is
written only when its body is in the pack, so a kill or a full disk costs at most the page being written.
"""

import hashlib
import os
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

import orjson
from filelock import FileLock

from ner_core.crawl.addresses import host_of
from ner_core.crawl.pack import Pack
from ner_core.crawl.visits import Visit, Visits
from ner_core.errors import EvertagError
from ner_core.store.files import FORMAT_VERSION, check_format, fingerprint

_UNREADABLE = (ValueError, KeyError, TypeError, AttributeError)


@dataclass(frozen=True, slots=True)
class Page:
    id: str
    url: str
    body: bytes
    published: date | None = None  # as the feed or the address gave it
    content_type: str = ""


class _Row(NamedTuple):
    id: str
    url: str
    published: str | None
    content_type: str
    digest: str
    offset: int
    size: int
    visit: str = ""  # one string, since 100,000 lists would double the time to open a store

    @property
    def end(self) -> int:
        return self.offset + self.size

    @property
    def line(self) -> bytes:
        return orjson.dumps({"format": FORMAT_VERSION, **self._asdict()}) + b"\n"


def _digest(page: Page) -> str:
    """Blind to the page's own host, which its links may spell out."""
    body = page.body.replace(host_of(page.url).encode(), b"") if page.url else page.body
    return hashlib.sha256(body).hexdigest()[:16]


class PageStore:
    """Any number of processes may read and add at once. An edited page is a further copy, and the earlier ones stay."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index_path = folder / "index.jsonl"
        self._pack = Pack(folder / "bodies.pack")
        self._forget()

    def _forget(self) -> None:
        self._rows: dict[str, _Row] = {}
        self._earlier: defaultdict[str, list[_Row]] = defaultdict(list)
        self._unindexed: list[_Row] = []  # found in the pack alone; the next write puts them in the index
        self._index_end = self._index_size = self._lines_read = self._pack_end = 0
        self._pack_has_lines = False

    def _parsed(self, line: bytes) -> _Row:
        content = orjson.loads(line)
        check_format(content.pop("format"), self._index_path)
        return _Row(**content)

    def _take(self, row: _Row) -> None:
        if (before := self._rows.get(row.id)) and before.offset != row.offset:
            self._earlier[row.id].append(before)
        self._rows[row.id] = row
        self._pack_end = max(self._pack_end, row.end)

    def _current(self) -> dict[str, _Row]:
        """The rows, after reading whatever is new since the last look."""
        index_size = self._index_path.stat().st_size if self._index_path.exists() else 0
        if index_size < self._index_end or (self._unindexed and index_size != self._index_size):
            self._forget()
        self._index_size = index_size
        if index_size > self._index_end and not self._unindexed:
            self._read_index()
        self._recover()
        return self._rows

    def _read_index(self) -> None:
        with self._index_path.open("rb") as file:
            file.seek(self._index_end)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                try:
                    self._take(self._parsed(line))
                except _UNREADABLE as error:
                    raise EvertagError(
                        f"{self._index_path}, line {self._lines_read + 1}, is damaged. "
                        "Restore the file, or move it away to have it rebuilt from the pages."
                    ) from error
                self._index_end += len(line)
                self._lines_read += 1

    def _recover(self) -> None:
        """Take up the pages that a cut index has lost, or refuse to go on if the two files cannot be squared."""
        if self._pack.size < self._pack_end:
            raise EvertagError(
                f"{self._pack.path} is cut short: it has {self._pack.size:,} of {self._pack_end:,} bytes. Restore it. "
                f"To go on without the lost pages, keep only the first {self._whole_lines():,} lines of index.jsonl."
            )
        for line in self._pack.lines_after(self._pack_end):
            with suppress(*_UNREADABLE):  # a copy that a kill tore
                row = self._parsed(line)
                if row.offset >= self._pack_end:
                    self._take(row)
                    self._unindexed.append(row)
                self._pack_has_lines = row.end == self._pack_end
        if self._pack.has_bodies_at(self._pack_end, 2):  # a kill leaves one at most
            raise EvertagError(
                f"{self._index_path} is missing or cut short: {self._pack.path.name} holds pages that it does not "
                f"name. Restore it, or move {self.folder} away to crawl afresh."
            )

    def _whole_lines(self) -> int:
        size = self._pack.size
        with self._index_path.open("rb") as file:
            return next(number for number, line in enumerate(file) if self._parsed(line).end > size)

    def __len__(self) -> int:
        return len(self._current())

    def index(self) -> Mapping[str, str]:
        """The digest of each page's latest copy, in id order."""
        rows = self._current()
        return {page_id: rows[page_id].digest for page_id in sorted(rows)}

    @property
    def version(self) -> str:
        """Depends on the pages alone: not on their order, their host or when they were fetched."""
        return fingerprint(self.index())

    def visits(self) -> Visits:
        return Visits({page_id: row.visit for page_id, row in self._current().items()})

    def url(self, page_id: str) -> str:
        return self._current()[page_id].url

    def add(self, page: Page, visit: Visit | None = None) -> None:
        """Keep `page`, unless its id is here already."""
        with self._writing() as rows:
            if page.id not in rows:
                self._store(page, visit or Visit())

    def revise(self, page: Page, visit: Visit) -> None:
        """Keep `page` as the latest copy of its id."""
        with self._writing():
            self._store(page, visit)

    def note_visit(self, page_id: str, visit: Visit) -> None:
        with self._writing() as rows:
            self._write_index(rows[page_id]._replace(visit=visit.packed()))

    @contextmanager
    def _writing(self) -> Iterator[dict[str, _Row]]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "append.lock"):
            rows = self._current()
            if rows and not self._pack_has_lines:
                self._pack.append(b"", [row.line for row in self._copies_in_order()])
            yield rows

    def _copies_in_order(self) -> list[_Row]:
        earlier = [row for rows in self._earlier.values() for row in rows]
        return sorted([*earlier, *self._rows.values()], key=lambda row: row.offset)

    def _store(self, page: Page, visit: Visit) -> None:
        packed, published = zlib.compress(page.body), page.published.isoformat() if page.published else None
        place = self._pack.size, len(packed)
        row = _Row(page.id, page.url, published, page.content_type, _digest(page), *place, visit.packed())
        self._pack.append(packed, [row.line])
        self._write_index(row)

    def _write_index(self, row: _Row) -> None:
        with self._index_path.open("ab") as file:
            file.truncate(self._index_end)  # at most a part of one line
            file.writelines(each.line for each in [*self._unindexed, row])
            file.flush()
            os.fsync(file.fileno())

    def read(self, ids: Iterable[str]) -> Iterator[Page]:
        """The latest copy of each."""
        rows = self._current()
        return (self._page(rows[page_id]) for page_id in ids)

    def copies(self, page_id: str) -> list[Page]:
        """Every copy of a page, oldest first."""
        latest = self._current()[page_id]
        return [self._page(row) for row in [*self._earlier.get(page_id, ()), latest]]

    def _page(self, row: _Row) -> Page:
        try:
            body = self._pack.body(row.offset, row.size)
        except zlib.error as error:
            raise EvertagError(f"Page {row.id} in {self._pack.path} is damaged ({error}). Restore the file.") from error
        published = date.fromisoformat(row.published) if row.published else None
        return Page(row.id, row.url, body, published, row.content_type)
