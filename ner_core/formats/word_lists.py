"""A dictionary with no known header: its rows, without what stands around the entries."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang
from ner_core.formats.account import Account
from ner_core.formats.binary_tables import Cells, text_of
from ner_core.formats.entry_columns import cell_at
from ner_core.formats.headers import is_number
from ner_core.formats.sheets import Sheet

# A segmenter's dictionary puts a count, a part of speech or both after a word: jieba in that order, HanLP in the other.
_SPEECH = r"(?:n[a-z]{0,4}\d?|[a-z]{1,2}|eng|[a-z]{3}\d?(?= \d))\b"
_ANNOTATED = re.compile(rf"(.+?)((?: +(?:\d+\b|{_SPEECH})){{1,12}}+)")
_SPACED_TYPE = re.compile(r"(.*[^\x00-\x7f]) +([A-Z][A-Z_.-]+)")
_SAMPLE = 1000  # rows


def as_word_list(sheet: Sheet, lang: Lang, account: Account) -> Sheet:
    """Any header that the sheet has is its first entry."""
    given = chain([(1, sheet.header)] if sheet.header else [], sheet.rows)
    rows = (row for row in given if not text_of(row[1][0]).startswith("#"))
    head = list(islice(rows, _SAMPLE))
    if account.format == "CSV":
        account.format = "word list"
    for _ in range(_title_rows(head)):
        account.note("title rows", f"{sheet.place} {head.pop(0)[0]}")
    if _names_its_numbers(head):
        return Sheet(sheet.place, [*map(text_of, head[0][1])], chain(head[1:], rows))
    lines = [cell_at(cells, 0) for _, cells in head if len(cells) == 1]
    if LANGUAGES[lang].spaced or not lines:  # Quận 1 is a name
        return Sheet(sheet.place, None, chain(head, rows))
    return Sheet(sheet.place, None, _cut_at_spaces(chain(head, rows), lines, account))


def _title_rows(head: Sequence[Cells]) -> int:
    """Above a list of several columns: rows of one cell, and then an empty row."""
    count = next((at for at, (_, cells) in enumerate(head) if sum(cell != "" for cell in cells) > 1), 0)
    is_set_off = 0 < count <= 3 and head[count - 1][0] < head[count][0] - 1
    return count if is_set_off and all(cell_at(cells, 1) for _, cells in head[count:]) else 0


def _names_its_numbers(head: Sequence[Cells]) -> bool:
    """A first row with a word over a column of numbers is a header, whatever its names."""
    return len(head) > 2 and any(
        cell != "" and not is_number(cell) and all(is_number(cell_at(cells, at)) for _, cells in head[1:50])
        for at, cell in enumerate(head[0][1])
    )


def _cut_at_spaces(rows: Iterator[Cells], sample: Sequence[str], account: Account) -> Iterator[Cells]:
    """Only where the sample shows that a type, a count or a part of speech follows the entries: iPhone 12 is one."""
    annotated = [found for line in sample if (found := _ANNOTATED.fullmatch(line)) and not found[1].isascii()]
    if 2 * sum(bool(_SPACED_TYPE.fullmatch(line)) for line in sample) > len(sample):
        pattern, kept = _SPACED_TYPE, 2
    elif 3 * len(annotated) >= len(sample) or any(len(found[2].split()) > 1 for found in annotated):
        account.format = "a segmenter's word list, without its counts and parts of speech"
        pattern, kept = _ANNOTATED, 1
    else:
        return rows
    return (
        (number, found.groups()[:kept] if (found := pattern.fullmatch(cell_at(cells, 0))) else cells)
        for number, cells in rows
    )
