"""Tables as people save them: CSV with any separator, Excel and Parquet, with a title above and empty rows within."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.formats.binary_tables import Cells, parquet_tables, workbook_tables
from ner_core.formats.columns import TYPE_WORDS, key_of
from ner_core.formats.files import suffix_of
from ner_core.formats.limits import MAX_RECORD
from ner_core.formats.text_files import read_lines

_BINARY_READERS = {".xlsx": workbook_tables, ".xlsm": workbook_tables, ".parquet": parquet_tables}
_OTHER_SPREADSHEETS = {".xls", ".ods", ".et", ".numbers"}
SUFFIXES = {".csv", ".tsv", *_BINARY_READERS, *_OTHER_SPREADSHEETS}
HEAD_ROWS = 50  # how far down the header may stand
_TITLE_ROWS = 3  # the same in a table of one column, where a title looks like any other row
_FENCES = {"```", "```csv", "```tsv"}  # left around a table that was pasted from Markdown
_SEPARATORS = "\t,;|，；"


@dataclass(slots=True)
class Sheet:
    """A table's numbered rows, without the empty ones. `header` is None where no row holds an expected name."""

    place: str  # a row's number completes it
    header: list[str] | None
    rows: Iterator[Cells]


def read_sheets(path: Path, lang: Lang, expected: Collection[str]) -> Iterator[Sheet]:
    """A file's tables. The header is the row with the most `expected` keys, and what stands above it is a title."""
    suffix = suffix_of(path)
    if suffix in _OTHER_SPREADSHEETS:
        raise EvertagError(f"{path}: {suffix} files are not read. Save it as .xlsx or CSV.")
    tables: Iterable[tuple[str, Iterator[Cells]]]
    if suffix in _BINARY_READERS:
        tables = _BINARY_READERS[suffix](path)
    else:
        tables = [(f"{path}, line", _delimited_rows(path, lang, expected))]
    for place, rows in tables:
        head = list(islice(rows, HEAD_ROWS))
        at = _header_index([cells for _, cells in head], expected, _TITLE_ROWS if suffix in SUFFIXES else 0)
        if at is not None:
            header = head[at][1]
            yield Sheet(place, _distinct(header), _under(header, chain(head[at + 1 :], rows), place))
        elif head:
            yield Sheet(place, None, chain(head, rows))


def read_table_rows(path: Path, lang: Lang, needed: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row by column name, with where it stands, from the sheets that have one of the `needed` keys."""
    found, first_row = False, None
    for sheet in read_sheets(path, lang, needed):
        if sheet.header is None:
            first_row = first_row or next(sheet.rows)
            continue
        found = True
        for number, cells in sheet.rows:
            yield (
                f"{sheet.place} {number}",
                {name: cell for name, cell in zip(sheet.header, cells, strict=False) if name},
            )
    if first_row and not found:
        shown = ", ".join(str(cell)[:30] for cell in first_row[1][:12])
        raise EvertagError(f"{path} has no column named {needed[0]!r}. Its first row is: {shown}")


def _header_index(rows: Sequence[Sequence[Any]], expected: Collection[str], title_rows: int) -> int | None:
    best, most = None, 0
    for at, cells in enumerate(rows):
        keys = {key_of(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200} & {*expected}
        matches = len(keys)
        if matches == 1 and keys <= TYPE_WORDS and _filled(cells) > 1:
            continue
        # One expected word further down may be a value, such as 名称 in a word list.
        if matches > most and (
            matches > 1
            or all(_filled(above) < _filled(cells) for above in rows[:at])
            or (at <= title_rows and best is None)
        ):
            best, most = at, matches
    return best


def _filled(cells: Sequence[Any]) -> int:
    return sum(cell != "" for cell in cells)


def _distinct(header: Sequence[Any]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for name in (str(cell).strip() for cell in header):
        names.append(f"{name}.{seen[name]}" if name and seen[name] else name)
        seen[name] += 1
    return names


def _under(header: Sequence[Any], rows: Iterable[Cells], place: str) -> Iterator[Cells]:
    """Rows as wide as the header, without the header's repeats in exports that were joined."""
    width = len(header)
    for row in rows:
        number, cells = row
        if len(cells) != width:
            if place.endswith("line") and "".join(cells[width:]).strip():
                raise EvertagError(
                    f"{place} {number} has {len(cells)} cells under a header of {width}. "
                    "Put double quotes around a cell that holds the separator."
                )
            row = number, [*cells[:width], *[""] * (width - len(cells))]
        if row[1] != header:
            yield row


def _delimited_rows(path: Path, lang: Lang, expected: Collection[str]) -> Iterator[Cells]:
    csv.field_size_limit(MAX_RECORD)
    lines = (line + "\n" for line in read_lines(path, lang))
    head = list(islice(lines, 4 * HEAD_ROWS))
    separator = max(_SEPARATORS, key=lambda candidate: _fit(head, candidate, expected))
    # Lists and tab-separated files are often written with no quoting, and then a line may open with a quotation.
    unquoted = separator == "\t" and _misquoted(head)
    reader = csv.reader(
        chain(head, lines),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=separator != "\t",
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            if (content := "".join(cells).strip()) and content not in _FENCES:
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise EvertagError(
            f"{path}, line {number}: a cell that opens with a double quote does not end with one ({error})."
        ) from error


def _fit(lines: Sequence[str], separator: str, expected: Collection[str]) -> tuple[int, float]:
    """How well a separator suits: by the header that it finds, or else by the share of rows of one width."""
    rows = [cells for cells in csv.reader(lines, delimiter=separator) if "".join(cells).strip()][:HEAD_ROWS]
    if (at := _header_index(rows, expected, _TITLE_ROWS)) is not None:
        return len({key_of(cell[:200]) for cell in rows[at]} & {*expected}), len(rows[at])
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    share = max(widths.values(), default=0) / max(len(rows), 1)
    return 0, share if share > 0.5 else 0


def _misquoted(lines: Sequence[str]) -> bool:
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" in str(error)
    return False
