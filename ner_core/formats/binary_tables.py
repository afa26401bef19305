"""Rows of Excel and Parquet files. Their libraries load on first use, because tagging must start quickly."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from ner_core.errors import EvertagError
from ner_core.formats.limits import check_whole_file

Cells = tuple[int, Sequence[Any]]  # a row's number, and values that JSON can hold, with "" for an empty cell


def text_of(cell: Any) -> str:
    """A cell or JSON value as the user sees it: 12 is not 12.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def _plain(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {key: None if value is None else _plain(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [_plain(item) for item in cell]
    if isinstance(cell, date):
        return (cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell).isoformat()
    if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return cell if isinstance(cell, str | int | float) else str(cell)


def _numbered(rows: Iterator[Sequence[Any]], path: Path, first: int) -> Iterator[Cells]:
    with _damage_reported(path):
        for number, row in enumerate(rows, first):
            cells = [cell if type(cell) is str else _plain(cell) for cell in row]
            if any(str(cell).strip() for cell in cells):
                yield number, cells


@contextmanager
def _damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except EvertagError:
        raise
    except Exception as error:  # zipfile, lxml, openpyxl and pyarrow each have errors of their own
        raise EvertagError(f"{path} is damaged, has a password, or is no {path.suffix} file: {error}") from error


def workbook_tables(path: Path) -> Iterator[tuple[str, Iterator[Cells]]]:
    """The visible sheets, with each formula's last value."""
    import zipfile

    import openpyxl
    from openpyxl.utils.escape import unescape

    with _damage_reported(path), warnings.catch_warnings(action="ignore"):  # it warns of styles, which are not read
        with zipfile.ZipFile(path) as archive:
            check_whole_file(sum(part.file_size for part in archive.infolist() if "/media/" not in part.filename), path)
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    with closing(book):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
                rows = (
                    [unescape(cell).replace("\r\n", "\n") if isinstance(cell, str) else cell for cell in row]
                    for row in sheet.iter_rows(values_only=True)
                )
                yield f"{path}, sheet {sheet.title!r}, row", _numbered(rows, path, 1)


def parquet_tables(path: Path) -> Iterator[tuple[str, Iterator[Cells]]]:
    import pyarrow.parquet as pq

    def rows() -> Iterator[Sequence[Any]]:
        with pq.ParquetFile(path) as file:
            yield file.schema_arrow.names
            for batch in file.iter_batches(4096):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    yield f"{path}, row", _numbered(rows(), path, 0)
