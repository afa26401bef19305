"""Tables as people save them: CSV with any separator, Excel and Parquet, with a title above and empty rows within."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.binary_tables import Cells, text_of
from ner_core.formats.columns import column_named, key_of
from ner_core.formats.delimited import delimited_rows
from ner_core.formats.files import suffix_of
from ner_core.formats.headers import HEAD_ROWS, header_index
from ner_core.formats.parquet import parquet_rows
from ner_core.formats.text_files import read_lines
from ner_core.formats.workbooks import NoValue, workbook_tables

_WORKBOOKS = {".xlsx", ".xlsm"}
_OTHER_SPREADSHEETS = {".xls", ".ods", ".et", ".numbers"}
BINARY_SUFFIXES = {".parquet", *_WORKBOOKS, *_OTHER_SPREADSHEETS}


@dataclass(slots=True)
class Sheet:
    """A table's numbered rows, without the empty ones. `header` is None where no row holds an expected name."""

    place: str  # a row's number completes it
    header: list[str] | None
    rows: Iterator[Cells]

    @property
    def name(self) -> str:
        return self.place.rpartition(", ")[0]


def read_sheets(
    path: Path,
    lang: Lang,
    expected: Collection[str],
    *,
    everyday: Collection[str] = (),
    needed: Sequence[str] = (),
    lines: Iterator[str] | None = None,
    account: Account | None = None,
) -> Iterator[Sheet]:
    """A file's tables, each with the header that `header_index` finds by the `expected` and `everyday` keys.

    A CSV row that ends before the column with a `needed` key is a bad row. `lines` are the file's, if it is open.
    """
    account, suffix = account or Account(path), suffix_of(path)
    tables: Iterable[tuple[str, Iterator[Cells]]]
    if suffix in _OTHER_SPREADSHEETS:
        raise EvertagError(f"{path}: {suffix} files are not read. Save it as .xlsx or CSV.")
    if suffix in _WORKBOOKS:
        account.format = "Excel workbook"
        tables = ((f"{path}, sheet {name!r}, row", rows) for name, rows in workbook_tables(path))
    elif suffix == ".parquet":
        account.format = "Parquet"
        tables = [(f"{path}, row", parquet_rows(path))]
    else:
        account.format = "CSV"
        tables = [(f"{path}, line", delimited_rows(lines or read_lines(path, lang), expected, everyday, account))]
    for place, rows in tables:
        head = list(islice(rows, HEAD_ROWS))
        at = header_index(head[:1] if suffix == ".parquet" else head, expected, everyday)
        if at is not None:
            sheet = Sheet(place, _distinct(head[at][1]), chain(_after_header(head, at), rows))
            for number, _ in head[:at]:
                account.note("title rows", f"{place} {number}")
            sheet.rows = _under(head[at][1], sheet.rows, place, needed, suffix not in BINARY_SUFFIXES, account)
        elif head:
            sheet = Sheet(place, None, chain(head, rows))
        else:
            continue
        if suffix in _WORKBOOKS:
            sheet.rows = _calculated(sheet.rows, sheet, expected, account)
        yield sheet


def rows_by_name(
    sheets: Iterable[Sheet], needed: Sequence[str], account: Account
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row by column name, with where it stands, from the sheets that have one of the `needed` keys."""
    found, first_row = False, None
    for sheet in sheets:
        if not (sheet.header and column_named(needed, sheet.header)):
            first_row = first_row or sheet.header or next(sheet.rows, (0, [""]))[1]
            account.leave_out("sheets without the text's column", sheet.name)
            continue
        found, header = True, sheet.header
        for number, cells in sheet.rows:
            row = dict(zip(header, cells, strict=True))
            row.pop("", None)
            yield f"{sheet.place} {number}", row
    if first_row and not found:
        shown = ", ".join(text_of(cell)[:30] for cell in first_row[:30])
        raise EvertagError(
            f"{account.path} has no column named {needed[0]!r}. Its first row is: {shown}. "
            "Name the text's column under a source's `columns`, or with `evertag tag --column`."
        )


def _distinct(header: Sequence[Any]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for name in (str(cell).strip() for cell in header):
        names.append(f"{name}.{seen[name]}" if name and seen[name] else name)
        seen[name] += 1
    return names


def _after_header(head: Sequence[Cells], at: int) -> Sequence[Cells]:
    """A header of two rows repeats, in its second, the names whose cells are merged down."""
    below = head[at + 1 :]
    repeated = sum(upper == lower != "" for upper, lower in zip(head[at][1], below[0][1], strict=False)) if below else 0
    return below[1:] if repeated > 1 else below


def _under(
    header: Sequence[Any], rows: Iterable[Cells], place: str, needed: Sequence[str], is_csv: bool, account: Account
) -> Iterator[Cells]:
    """Rows as wide as the header, without the header's repeats in exports that were joined."""
    width, names = len(header), _distinct(header)
    least = names.index(name) + 1 if (name := column_named(needed, names)) else 0
    for row in rows:
        number, cells = row
        if len(cells) != width:
            if is_csv and (len(cells) < least or "".join(cells[width:]).strip()):
                account.reject(
                    f"{place} {number} has {len(cells)} cells under a header of {width}. "
                    "Put double quotes around a cell that holds the separator or a line break."
                )
                continue
            row = number, [*cells[:width], *[""] * (width - len(cells))]
        if row[1] != header:
            yield row


def _calculated(rows: Iterable[Cells], sheet: Sheet, expected: Collection[str], account: Account) -> Iterator[Cells]:
    """A formula with no stored value is a fault in a column that is read, and elsewhere an empty cell."""
    for number, cells in rows:
        unknown = [(at, cell) for at, cell in enumerate(cells) if type(cell) is NoValue]
        if read := [cell for at, cell in unknown if not sheet.header or key_of(sheet.header[at]) in expected]:
            account.reject(
                f"{sheet.place} {number}: the cell {read[0].cell} holds a formula with no stored value. "
                "Open the workbook in Excel or LibreOffice, and save it."
            )
            continue
        for _, cell in unknown:
            account.note("formulas with no stored value, read as empty", f"{sheet.name}, cell {cell.cell}")
        yield number, cells
