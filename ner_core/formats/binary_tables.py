"""What the readers of Excel and Parquet files share. Their libraries load on first use, as tagging must start soon."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from ner_core.errors import EvertagError

Cells = tuple[int, Sequence[Any]]  # a row's number, and values that JSON can hold, with "" for an empty cell


def text_of(cell: Any) -> str:
    """A cell or JSON value as the user sees it: 12 is not 12.0."""
    if type(cell) is str:
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def plain_value(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {key: None if value is None else plain_value(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [plain_value(item) for item in cell]
    if isinstance(cell, date):
        return (cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell).isoformat()
    if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return cell if isinstance(cell, str | int | float) else str(cell)


def has_content(cells: Sequence[Any]) -> bool:
    return any(str(cell).strip() for cell in cells)


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except EvertagError:
        raise
    except Exception as error:  # zipfile, lxml, openpyxl and pyarrow each have errors of their own
        raise EvertagError(f"{path} is damaged, has a password, or is no {path.suffix} file: {error}") from error
