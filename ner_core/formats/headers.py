"""Which row of a table is its header: the first that holds an expected name, and has only titles above it."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from ner_core.formats.binary_tables import Cells, text_of
from ner_core.formats.columns import key_of, keys_of

HEAD_ROWS = 50  # how far down the header may stand
_TITLE_ROWS = 3  # the same under rows that are as wide as it is
_NUMBER = re.compile(r"\s*-?\d[\d,.]*%?\s*")
_TOTALS = keys_of("total, 合计, 总计, tổng, tổng cộng")
_LIST_HEADS = frozenset(keys_of("名称, name, entry, 词条, 词语, tên"))
_TYPE_NAMES = frozenset(keys_of("relic, dynasty, museum, 博物馆, 朝代"))  # as in the word list 故宫,museum


def names_in(cells: Sequence[Any], expected: Collection[str]) -> set[str]:
    return {key for cell in cells if isinstance(cell, str) and len(cell) < 200 and (key := key_of(cell)) in expected}


def is_number(cell: Any) -> bool:
    return bool(_NUMBER.fullmatch(text_of(cell)))


def is_total(cells: Sequence[object]) -> bool:
    name, *sums = [text for cell in cells if (text := text_of(cell).strip())] or [""]
    return key_of(name) in _TOTALS and len(cells) > 1 and all(map(is_number, sums))


def header_index(head: Sequence[Cells], expected: Collection[str], everyday: Collection[str] = ()) -> int | None:
    """`everyday` are the expected names that a table with no header may hold as values."""
    chosen, most, widest = None, 0, 0
    for at, (_, cells) in enumerate(head):
        filled = [cell for cell in cells if cell != ""]
        if _is_form_line(filled):
            continue
        names = names_in(filled, expected)
        if len(names) > most and not (len(names) == 1 and names <= {*everyday} and _is_a_value(head, at, names)):
            has_numbers = any(map(is_number, filled))
            if chosen is not None:  # only a title, which is narrower, gives way
                fits = len(filled) > widest and not has_numbers
            else:
                is_plain = widest == 1 or (len(names) > 1 and not has_numbers)
                fits = len(filled) > widest or (at <= _TITLE_ROWS and is_plain)
            if fits:
                chosen, most = at, len(names)
        widest = max(widest, len(filled))
    return chosen


def _is_form_line(filled: Sequence[Any]) -> bool:
    """As in `收藏单位：,故宫`, above the table."""
    return len({text_of(cell).rstrip().endswith((":", "：")) for cell in filled}) == 2


def _heads_eras(names: set[str], below: Sequence[Sequence[Any]]) -> bool:
    """`作者,朝代` stands over eras, and `商,朝代` among other types' names."""
    last_cells = [text_of(row[-1]) for row in below]
    has_types = any(cell.isascii() or key_of(cell) in _TYPE_NAMES for cell in last_cells if cell)
    return names <= {"朝代", "dynasty"} and bool(below) and not has_types


def _is_a_value(head: Sequence[Cells], at: int, names: set[str]) -> bool:
    """Whether a row with one everyday name looks like the rows around it."""
    number, cells = head[at]
    if sum(cell != "" for cell in cells) == 1:
        is_first = all(text_of(above[0]).startswith("#") for _, above in head[:at])
        return not (is_first or (names <= _LIST_HEADS and head[at - 1][0] < number - 1))  # or under a title and a gap
    below = [row for _, row in head[at + 1 :] if row != cells]
    recurs = any(cell == own != "" for row in below for cell, own in zip(row, cells, strict=False))
    stands_out = 2 * sum(len(row) > 1 for row in below) < len(below)
    return (
        (names <= _TYPE_NAMES and not _heads_eras(names, below))
        or any(map(is_number, cells))
        or (at > 0 and stands_out)
        or (recurs and not any(names_in(row, names) for row in below))
    )
