"""Dates as they are spelled in a column. Whether 01/02/2024 is in January is settled by the column's other values."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache
from unicodedata import normalize

from dateutil import parser

from ner_core.errors import EvertagError

_NO_DATE = {"", "-", "n/a", "na", "nan", "nat", "none", "null", "无", "不详", "未知"}
_THREE_NUMBERS = re.compile(
    r"(?<![\d:])(\d{1,4})\s*([-/.年]|tháng)\s*(\d\d?)\s*(?:[-/.月]|,? ?năm|,)\s*(\d{1,4})(?!\d)"
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:t?\d{4}(?:\d\d)?z?)?")
_EXCEL_EPOCH = date(1899, 12, 30)


class DateColumn:
    def __init__(self, values: Callable[[], Iterable[str]]) -> None:
        """`values` reads the whole column, and is called only if some value is ambiguous."""
        self._values = values

    @cached_property
    def _orders(self) -> set[str]:
        orders = {"ymd", "dmy", "mdy"}
        for value in self._values():
            if (readings := _readings(value)) and "" not in readings:
                orders &= readings.keys()
        return orders

    def parse(self, value: str, where: str) -> date | None:
        if value.strip().lower() in _NO_DATE:
            return None
        readings = _readings(value)
        dates = set(readings.values())
        if len(dates) > 1:
            dates = {day for order, day in readings.items() if order in self._orders} or dates
        if len(dates) == 1:
            return dates.pop()
        fault = f"could be {' or '.join(map(str, sorted(dates)))}" if dates else "is no whole date"
        raise EvertagError(f"{where}: {value[:60]!r} {fault}. Write dates as year-month-day, such as 2024-02-01.")


@lru_cache(maxsize=4096)  # rows share their days; callers leave the result as it is
def _readings(value: str) -> dict[str, date]:
    """The dates that a value can mean, by the order of its parts; under "" where its spelling leaves no doubt."""
    value = normalize("NFKC", value).strip().lower()
    found = _THREE_NUMBERS.search(value)
    if not found:
        with suppress(ValueError, OverflowError):
            return {"": _other_spelling(value)}
        return {}
    first, joint, second, third = found.groups()
    orders = {"ymd": (first, second, third), "dmy": (third, second, first), "mdy": (third, first, second)}
    if len(first) == 4 or joint in ("年", "tháng"):
        orders = {"": orders["dmy" if joint == "tháng" else "ymd"]}
    elif joint == ".":
        del orders["mdy"]  # nobody writes the month first with dots
    readings = {}
    for order, (year, month, day) in orders.items():
        with suppress(ValueError):
            readings[order] = datetime.strptime(
                f"{year} {month} {day}", f"%{'Y' if len(year) > 2 else 'y'} %m %d"
            ).date()
    return readings


def _other_spelling(value: str) -> date:
    if compact := _COMPACT.fullmatch(value):
        return date(*map(int, compact.groups()))
    if re.fullmatch(r"\d{5}(\.\d+)?", value):  # a date cell that lost its format
        return _EXCEL_EPOCH + timedelta(int(float(value)))
    if re.fullmatch(r"\d{10}|\d{13}", value):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(value[:10]), UTC).date()
    if not re.search("[a-z]{3}", value):
        raise ValueError(value)
    # dateutil fills a missing part from its default, so a partial date reads differently under two defaults.
    [day] = {parser.parse(value.upper(), default=datetime(n, n, n), ignoretz=True).date() for n in (1, 3)}
    return day
