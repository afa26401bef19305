"""A dictionary with no known header: its rows, without what stands around the entries."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, filterfalse, islice

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang
from ner_core.formats.account import Account
from ner_core.formats.binary_tables import Cells, text_of
from ner_core.formats.columns import keys_of
from ner_core.formats.entry_columns import cell_at
from ner_core.formats.headers import is_number, names_in
from ner_core.formats.sheets import Sheet

# A segmenter's dictionary puts a count, a part of speech or both after a word: jieba in that order, HanLP in the other.
_SPEECH = r"(?:n[a-z]{0,4}\d?|[a-z]{1,2}|eng|[a-z]{3}\d?(?= \d))\b"
_ANNOTATED = re.compile(rf"(.+?)((?: +(?:\d+\b|{_SPEECH})){{1,12}}+)")
_SPACED_TYPE = re.compile(r"(.*[^\x00-\x7f]) +([A-Z][A-Z_.-]+)")
_SAMPLE = 1000  # rows
_TITLE_ROWS = 3
_TITLE_WORDS = re.compile(
    r"名单|名录|清单|目录|列表|词表|词典|一览|汇总|[:：]$"
    r"|\b(?:list|report|index|glossary|dictionary|export|danh sách|danh mục)\b",
    re.IGNORECASE,
)
_REMARKS = keys_of("remark, remarks, note, notes, comment, comments, description, 备注, 说明, 简介, ghi chú, mô tả")


def as_word_list(sheet: Sheet, lang: Lang, account: Account) -> Sheet:
    """Any header that the sheet has is its first entry."""
    given = chain([(1, sheet.header)] if sheet.header else [], sheet.rows)
    first = list(islice(given, _SAMPLE))
    head, rows = [*filterfalse(_is_comment, first)], filterfalse(_is_comment, given)
    if account.format == "CSV":
        account.format = "word list"
    del head[: _title_rows(head, {number for number, _ in first}, sheet.place, account)]
    heads_remarks = bool(head) and len(head[0][1]) == 2 and names_in(head[0][1][1:], _REMARKS)
    if heads_remarks or _names_its_numbers(head):
        below = ((number, cells[:1] if heads_remarks else cells) for number, cells in chain(head[1:], rows))
        return Sheet(sheet.place, [*map(text_of, head[0][1])], below)
    lines = [cell_at(cells, 0) for _, cells in head if len(cells) == 1]
    if LANGUAGES[lang].spaced or not lines:  # Quận 1 is a name
        return Sheet(sheet.place, None, chain(head, rows))
    return Sheet(sheet.place, None, _cut_at_spaces(chain(head, rows), lines, account))


def _is_comment(row: Cells) -> bool:
    return text_of(row[1][0]).startswith("#")


def _title_rows(head: Sequence[Cells], filled_lines: Collection[int], place: str, account: Account) -> int:
    """How many of the first rows are no entries. A title has two of three signs, and a row with one is pointed out.

    The signs: it has one cell where the others have more, an empty row follows it, and it is worded as a title.
    """
    widths = [sum(cell != "" for cell in cells) for _, cells in head]
    narrow = next((at for at, width in enumerate(widths) if width > 1), 0)
    gaps = [at + 1 for at, (number, _) in enumerate(head[:-1]) if number + 1 not in filled_lines]
    is_narrow = 0 < narrow <= _TITLE_ROWS and min(widths[narrow:]) > 1
    count = narrow if is_narrow else gaps[0] if gaps and gaps[0] <= _TITLE_ROWS else 1
    if len(head) <= count or max(widths[:count]) > 1:
        return 0
    text, where = "".join(map(text_of, head[0][1])).strip(), f"{place} {head[0][0]}"
    is_worded = bool(_TITLE_WORDS.search(text))
    if is_narrow + (count in gaps) + is_worded > 1:
        account.note("title rows", where, count)
        return count
    if is_narrow and len(head) > 2 * count:
        account.reject(f"{where}: {text[:40]!r} has one cell, and the rows below more. Fill it in, or put # before it.")
        return count
    if is_worded or gaps == [count]:
        account.note("first lines that may be titles, read as entries (put # before a title)", where)
    return 0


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
