"""Rows of cells from CSV, TSV, Excel and Parquet files."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.formats.decoding import read_lines
from ner_core.formats.files import suffix_of
from ner_core.formats.limits import MAX_RECORD_CHARACTERS, check_size

TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".parquet"}
HEAD_ROWS = 50  # how far down the header may stand
_SEPARATORS = "\t,;|，；"

Row = tuple[int, Sequence[Any]]  # a row's number and its cells: text from CSV, typed values from the others


@dataclass(slots=True)
class Sheet:
    """A table without its empty rows. `header` is None where no row holds an expected name."""

    name: str
    header: list[str] | None
    rows: Iterator[Row]

    def where(self, number: int) -> str:
        return f"{self.name} {number}"


def key_of(name: object) -> str:
    """The same for a column's name in any letter case, width or spacing."""
    letters = unicodedata.normalize("NFKC", str(name)).casefold()
    return "".join(letter for letter in letters if letter.isalnum())


def read_sheets(path: Path, lang: Lang, expected: Collection[str]) -> Iterator[Sheet]:
    """A file's tables. The header is the row with the most `expected` keys, and what stands above it is a title."""
    suffix = suffix_of(path)
    if suffix in (".xlsx", ".xlsm"):
        tables: Iterable[tuple[str, Iterator[Row]]] = _workbook_tables(path)
    elif suffix == ".parquet":
        tables = [(f"{path}, row", _parquet_rows(path))]
    else:
        tables = [(f"{path}, line", _delimited_rows(path, lang, expected))]
    for name, rows in tables:
        if head := list(islice(rows, HEAD_ROWS)):
            matches = [_matches(cells, expected) for _, cells in head]
            if max(matches):
                at = matches.index(max(matches))
                yield Sheet(name, [str(cell).strip() for cell in head[at][1]], chain(head[at + 1 :], rows))
            else:
                yield Sheet(name, None, chain(head, rows))


def _matches(cells: Sequence[Any], expected: Collection[str]) -> int:
    return len({key for cell in cells if isinstance(cell, str) and (key := key_of(cell[:100])) in expected})


def _delimited_rows(path: Path, lang: Lang, expected: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    lines = read_lines(path, lang)
    head = list(islice(lines, 4 * HEAD_ROWS))
    separator = max(_SEPARATORS, key=lambda candidate: _fit(head, candidate, expected))
    reader = csv.reader(chain(head, lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise EvertagError(f"{path}, line {number}: a quoted cell is not closed properly ({error}).") from error


def _fit(lines: Sequence[str], separator: str, expected: Collection[str]) -> tuple[int, float]:
    rows = [cells for cells in csv.reader(lines, delimiter=separator) if cells]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    share = max(widths.values(), default=0) / max(len(rows), 1)
    return max((_matches(cells, expected) for cells in rows), default=0), share if share > 0.5 else 0


def _workbook_tables(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    raise NotImplementedError


def _parquet_rows(path: Path) -> Iterator[Row]:
    raise NotImplementedError
