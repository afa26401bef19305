"""CSV that Excel opens as it was meant: in UTF-8, and with text as text."""

import codecs
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.results.arrays import as_array
from ner_core.results.lines import Texts, bytes_of, csv_cells, csv_lines, has_any, write_parts

# Where Excel splits at semicolons, as it does in Vietnam, a cell may also start after one, or after a line end.
_FORMULA = re.compile(r'(?:^|(?<=[;\r\n]))(?=[\s"]*[=+\-@＝＋－＠])')
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,10}")
# What Excel would turn into another value: 007, 1E5, 3-4, 1.250, 2024年3月, Mar-12, TRUE.
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_CONVERTED = re.compile(
    rf"[\s($¥￥€£]*\d[\d\s.,:/%)e+-]*|(\d+年)?\d+月(\d+日)?|(\d+[ -])?({_MONTHS})[a-z]*[ -]?\d+|true|false",
    re.IGNORECASE,
)
# All that may be one of those two, as Arrow's regular expressions can say it.
_SUSPECT = (
    rf'(?i)(^|[;\r\n])[\pZ\pC"]*[=+\-@＝＋－＠]|^([\pZ\pC\pN($¥￥€£.,:/%)e+年月日-]|({_MONTHS})[a-z]*|true|false)+$'
)


def _as_text(value: str) -> str:
    if _WHOLE_NUMBER.fullmatch(value):
        return value
    return f"'{value}" if _CONVERTED.fullmatch(value) else _FORMULA.sub("'", value)


def _cells(column: Texts) -> Texts:
    if pa.types.is_string(column.type):
        column = as_array(column)
        suspect = has_any(column, _SUSPECT)
        mended = pa.array(map(_as_text, column.filter(suspect).to_pylist()), pa.string())
        column = pc.replace_with_mask(column, suspect, mended) if len(mended) else column
    return csv_cells(column)


def spreadsheet_lines(table: pa.Table) -> Texts:
    return csv_lines(map(_cells, table.columns))


def write_csv(path: Path, table: pa.Table, lines: Texts | None = None) -> None:
    """`lines` are the table's `spreadsheet_lines`, if they are at hand."""
    header = spreadsheet_lines(pa.table({name: [name] for name in table.column_names}))
    write_parts(
        path, [codecs.BOM_UTF8, bytes_of(header), bytes_of(spreadsheet_lines(table) if lines is None else lines)]
    )
