"""Rows of an Excel workbook, as Excel shows them."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ner_core.formats.binary_tables import Cells, damage_reported, has_content, plain_value
from ner_core.formats.limits import check_whole_file

# openpyxl's streaming reader tells neither of these, so they are looked up in the sheet's XML.
_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FORMULA_WITHOUT_VALUE = re.compile(
    rb"""<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"""
)
_LITERAL = r'"[^"]*"|\\.|[-/ ]'
_DECIMALS = re.compile(r"(#,##)?0(?:\.(0+))?(%?)")
_CODE = re.compile(rf"(?:0|{_LITERAL})+")


class NoValue(str):
    """The empty text of a formula that was never calculated."""

    cell = ""


def workbook_tables(path: Path) -> Iterator[tuple[str, Iterator[Cells]]]:
    """Each visible sheet's name and rows."""
    import zipfile

    import openpyxl

    with damage_reported(path), warnings.catch_warnings(action="ignore"):  # it warns of styles that it does not know
        check_whole_file(path.stat().st_size, path)
        content = io.BytesIO(path.read_bytes())  # so that no file stays open behind rows that nobody reads
        archive = zipfile.ZipFile(content)
        check_whole_file(sum(part.file_size for part in archive.infolist() if "/media/" not in part.filename), path)
        book = openpyxl.load_workbook(io.BytesIO(content.getvalue()), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield sheet.title, _rows(sheet, archive.read, path)


def _rows(sheet: Any, read_part: Callable[[str], bytes], path: Path) -> Iterator[Cells]:
    from openpyxl.utils.escape import unescape

    with damage_reported(path):
        merged, formulas = _merged_and_uncalculated(read_part(sheet._worksheet_path))
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
        carried: dict[int, tuple[int, Any]] = {}  # for a column, the last row of a merged cell and its value
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [_shown(cell, unescape) for cell in row]
            for column, formula in formulas.get(number, ()):
                cells[column] = formula
            is_filled = has_content(cells) or number in formulas
            for column, last_row in merged.get(number, ()):
                carried[column] = last_row, cells[column] if column < len(cells) else ""
            if is_filled:
                for column, (last_row, value) in carried.items():
                    if number <= last_row:
                        cells += [""] * (column + 1 - len(cells))
                        cells[column] = value
                yield number, cells


def _merged_and_uncalculated(xml: bytes) -> tuple[dict[int, list[tuple[int, int]]], dict[int, list[tuple[int, str]]]]:
    """By row: the column and last row of each merged cell that starts there, and each formula that has no value."""
    from openpyxl.utils import coordinate_to_tuple

    merged: dict[int, list[tuple[int, int]]] = {}
    for area in _MERGED.findall(xml):
        (row, column), (last_row, _) = map(coordinate_to_tuple, area.decode().split(":"))
        merged.setdefault(row, []).append((column - 1, last_row))
    formulas: dict[int, list[tuple[int, str]]] = {}
    for name in _FORMULA_WITHOUT_VALUE.findall(xml) if b"<f" in xml else ():
        formula = NoValue()
        formula.cell = name.decode()
        row, column = coordinate_to_tuple(formula.cell)
        formulas.setdefault(row, []).append((column - 1, formula))
    return merged, formulas


def _shown(cell: Any, unescape: Callable[[str], str]) -> Any:
    value = cell.value
    if type(value) is str:
        return (unescape(value) if "_x" in value else value).replace("\r\n", "\n")
    if type(value) in (int, float) and value >= 0 and (shown := _formatter(cell.number_format)):
        return shown(value)
    return plain_value(value)


@cache
def _formatter(number_format: str) -> Callable[[float], str] | None:
    """Formats that make a code of a number (0000, "A-"000) or fix its decimals. Under any other it stays a number."""
    pattern = re.sub(r"_.|\[[^]]*]", "", number_format.split(";")[0]).removesuffix("\\ ").strip()
    if pattern == "0":
        return None
    if decimals := _DECIMALS.fullmatch(pattern):
        grouped, places, percent = decimals.groups("")
        return f"{{:{',' if grouped else ''}.{len(places)}{percent or 'f'}}}".format
    parts = re.findall(rf"0|{_LITERAL}", pattern)
    if not _CODE.fullmatch(pattern) or "0" not in parts:
        return None

    def code(value: float) -> str:
        digits = f"{value:0{parts.count('0')}.0f}"
        surplus = len(digits) - parts.count("0") + 1  # the first place takes the digits that have none of their own
        places = iter([digits[:surplus], *digits[surplus:]])
        return "".join(next(places) if part == "0" else part.removeprefix("\\").strip('"') for part in parts)

    return code
