"""CSV that Excel opens as it was meant: in UTF-8, and with text as text."""

import csv
import re
from pathlib import Path

import pyarrow as pa

from ner_core.store.files import whole_file

# Where Excel splits at semicolons, as it does in Vietnam, a cell may also start after one, or after a line end.
_FORMULA = re.compile(r'(?:^|(?<=[;\r\n]))(?=[\s"]*[=+\-@＝＋－＠])')
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,10}")
# What Excel would turn into another value: 007, 1E5, 3-4, 1.250, 2024年3月, Mar-12, TRUE.
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_CONVERTED = re.compile(
    rf"[\s($¥￥€£]*\d[\d\s.,:/%)e+-]*|(\d+年)?\d+月(\d+日)?|(\d+[ -])?({_MONTHS})[a-z]*[ -]?\d+|true|false",
    re.IGNORECASE,
)


def _cell(value: object) -> object:
    if not isinstance(value, str) or _WHOLE_NUMBER.fullmatch(value):
        return value
    return f"'{value}" if _CONVERTED.fullmatch(value) else _FORMULA.sub("'", value)


def write_csv(path: Path, table: pa.Table) -> None:
    with whole_file(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(_cell, table.column_names))
        for batch in table.to_batches(10_000):
            writer.writerows(zip(*(map(_cell, column.to_pylist()) for column in batch.columns), strict=True))
