"""Dictionary entries from a catalogue with LNCRC's columns, or from a plain word list."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, repeat
from pathlib import Path

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Entry, Lang
from ner_core.errors import EvertagError
from ner_core.formats import json_rows
from ner_core.formats.account import Account, check_mostly_good, count_by_type
from ner_core.formats.binary_tables import Cells, text_of
from ner_core.formats.columns import key_of, keys_of
from ner_core.formats.entries import TAKEN_APART, entries_of, type_called, type_in_name
from ner_core.formats.entry_columns import (
    EVERYDAY,
    FIRST_ENTRIES,
    NAMES,
    Layout,
    cell_at,
    configured_layout,
    named_layout,
    names_its_numbers,
    title_rows,
    unnamed_layout,
)
from ner_core.formats.files import files_in, suffix_of
from ner_core.formats.headers import HEAD_ROWS, is_number
from ner_core.formats.sheets import BINARY_SUFFIXES, Sheet, read_sheets
from ner_core.formats.text_files import read_lines

# A segmenter's dictionary puts a count, a part of speech or both after a word: jieba in that order, HanLP in the other.
_SPEECH = r"(?:n[a-z]{0,4}\d?|[a-z]{1,2}|eng|[a-z]{3}\d?(?= \d))\b"
_ANNOTATED = re.compile(rf"(.+?)((?: +(?:\d+\b|{_SPEECH})){{1,12}}+)")
_SPACED_TYPE = re.compile(r"(.*[^\x00-\x7f]) +([A-Z][A-Z_.-]+)")
_TOTALS = keys_of("total, 合计, 总计, tổng, tổng cộng")
_SAMPLE = _BATCH = 1000  # rows


def entries_of_row(name: str | None, era: str | None, museum: str | None) -> Iterator[Entry]:
    """The entries in one catalogue row."""
    for cell, type in (name, "relic"), (era, "dynasty"), (museum, "museum"):
        if cell and (text := cell.strip()):
            yield from entries_of(text, type)


def read_entries(
    path: Path,
    lang: Lang,
    type: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    accounts: list[Account] | None = None,
) -> Iterator[Entry]:
    """The entries of a file or folder, streamed; some may come more than once.

    `type` is that of the names. `columns` gives the column of `text`, of `type`, or of the entries of a type.
    Bad rows are treated as in `read_documents`.
    """
    for file in files_in(Path(path)):
        account = Account(file, forgiving=accounts is not None)
        entries = chain.from_iterable(_sheets_entries(account, lang, type, columns or {}, encoding))
        if accounts is None:
            yield from entries
            continue
        accounts.append(account)
        while batch := list(islice(entries, 10_000)):
            count_by_type(account, batch, "entries")
            yield from batch
        check_mostly_good(file, sum(tally.count for tally in account.found.values()), account.bad_rows)


def _sheets_entries(
    account: Account, lang: Lang, type: str | None, columns: Mapping[str, str], encoding: str | None
) -> Iterator[Iterator[Entry]]:
    lines = read_lines(account.path, lang, encoding)
    sheets: Iterable[Sheet]
    if suffix_of(account.path) in json_rows.SUFFIXES:
        sheets = _json_sheets(lines, columns, account)
    else:
        expected, everyday = ({*map(key_of, columns.values())}, frozenset()) if columns else (NAMES, EVERYDAY)
        sheets = list(read_sheets(account.path, lang, expected, everyday=everyday, lines=lines, account=account))
        if any(sheet.header for sheet in sheets):  # beside a table, a sheet with no header is a cover or holds notes
            for sheet in [sheet for sheet in sheets if not sheet.header]:
                account.leave_out("sheets with no header", sheet.name)
                sheets.remove(sheet)
    unread: list[tuple[Sheet, Sequence[object]]] = []
    for sheet in sheets:
        head = list(islice(sheet.rows, _SAMPLE))
        header = sheet.header
        layout: Layout | None
        if columns:
            layout = configured_layout(header or [*map(text_of, head[0][1] if head else ())], columns, type, sheet.name)
        elif header and not _is_first_entry(header, type or type_in_name(account.path)):
            layout = named_layout(header, head[:HEAD_ROWS], type)
        else:
            rows = _word_list([(0, header), *head] if header else head, sheet.rows, lang, account)
            header, head, sheet.rows = None, list(islice(rows, HEAD_ROWS)), rows
            for _ in range(title_rows(head)):
                account.note("title rows", f"{sheet.place} {head.pop(0)[0]}")
            if names_its_numbers(head):
                header = [*map(text_of, head.pop(0)[1])]
            layout = unnamed_layout(head, type)
        if layout is None:
            unread.append((sheet, header or head[0][1]))
            continue
        _record(layout, header, account)
        yield _entries(chain(head, sheet.rows), layout, type_in_name(account.path))
    for sheet, first_row in unread:
        if not account.used:
            raise _unknown_columns(sheet, first_row)
        account.leave_out("tables or records with no column of entries", sheet.name)


def _json_sheets(lines: Iterable[str], columns: Mapping[str, str], account: Account) -> Iterator[Sheet]:
    """Records in a run with the same keys are a table. A record may lack a key that `columns` names."""
    rows = (row for _, row in json_rows.read_objects(lines, account))
    for keys, alike in groupby(enumerate(rows, 1), key=lambda numbered: list(numbered[1])):
        account.columns |= dict.fromkeys(keys)
        lacking = [name for name in columns.values() if key_of(name) not in map(key_of, keys)]
        numbered = ((number, [*row.values(), *[""] * len(lacking)]) for number, row in alike)
        yield Sheet(f"{account.path}, record", [*keys, *lacking], numbered)
    if columns and account.columns:
        configured_layout(list(account.columns), columns, None, str(account.path))


def _is_first_entry(header: Sequence[str], type: str) -> bool:
    return len(header) == 1 and key_of(header[0]) in FIRST_ENTRIES and type != "dynasty"


def _word_list(head: Sequence[Cells], rest: Iterable[Cells], lang: Lang, account: Account) -> Iterator[Cells]:
    """The rows without comments, and without what a segmenter's dictionary says of each word."""
    rows = (row for row in chain(head, rest) if not text_of(row[1][0]).startswith("#"))
    if suffix_of(account.path) not in BINARY_SUFFIXES:
        account.format = "word list"
    lines = [text_of(cells[0]).strip() for _, cells in head if len(cells) == 1 and text_of(cells[0])[:1] != "#"]
    if LANGUAGES[lang].spaced or not lines:  # Quận 1 is a name
        return rows
    if 2 * sum(bool(_SPACED_TYPE.fullmatch(line)) for line in lines) > len(lines):
        pattern, kept = _SPACED_TYPE, 2
    else:
        annotated = [found for line in lines if (found := _ANNOTATED.fullmatch(line)) and not found[1].isascii()]
        if 3 * len(annotated) < len(lines) and not any(len(found[2].split()) > 1 for found in annotated):
            return rows
        account.format = "a segmenter's word list, without its counts and parts of speech"
        pattern, kept = _ANNOTATED, 1
    return (
        (number, found.groups()[:kept] if (found := pattern.fullmatch(text_of(cells[0]).strip())) else cells)
        for number, cells in rows
    )


def _entries(rows: Iterator[Cells], layout: Layout, default_type: str) -> Iterator[Entry]:
    """A column at a time, since millions of rows share a few thousand eras and museums."""
    seen = {at: set[str]() for at in layout.typed}
    while batch := [cells for _, cells in islice(rows, _BATCH)]:
        if _is_total(batch[-1]):
            batch.pop()
        for at, type in layout.typed.items():
            texts = _column(batch, at)
            if type in TAKEN_APART:
                new = [text for text in dict.fromkeys(texts) if text and text not in seen[at]]
                seen[at].update(new)
                yield from (entry for text in new for entry in entries_of(text, type))
            else:
                yield from map(Entry, filter(None, texts), repeat(type))
        if layout.word is not None:
            names = repeat("") if layout.label is None else _column(batch, layout.label)
            for text, name in zip(_column(batch, layout.word), names, strict=False):
                if text:
                    yield from entries_of(text, type_called(name) or default_type)


def _is_total(cells: Sequence[object]) -> bool:
    name, *sums = [text for cell in cells if (text := text_of(cell).strip())] or [""]
    return key_of(name) in _TOTALS and len(cells) > 1 and all(map(is_number, sums))


def _column(batch: Sequence[Sequence[object]], at: int) -> list[str]:
    cells = [cells[at] if at < len(cells) else "" for cells in batch]
    return [cell.strip() if isinstance(cell, str) else text_of(cell) for cell in cells]


def _record(layout: Layout, header: Sequence[str] | None, account: Account) -> None:
    places = {type: at for at, type in layout.typed.items()} | {"entries": layout.word, "types": layout.label}
    account.used |= {
        role: cell_at(header or (), at) or f"column {at + 1}" for role, at in places.items() if at is not None
    }
    if account.format not in ("JSON", "JSON Lines"):
        account.columns |= dict.fromkeys(header or ())


def _unknown_columns(sheet: Sheet, first_row: Sequence[object]) -> EvertagError:
    return EvertagError(
        f"{sheet.name} has the columns {', '.join(text_of(cell)[:30] for cell in first_row[:12])}. "
        "A catalogue's header names 藏品名称, 年代 and 所属博物馆 (or name, dynasty and museum), "
        "and a word list has an entry and, if you like, its type. "
        "For other names, set the dictionary's `columns`, as in {relic: 题名, dynasty: 断代}."
    )
