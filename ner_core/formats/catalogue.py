"""Dictionary entries from a catalogue with LNCRC's columns, or from a plain word list."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from ner_core.corpus.records import Entry, Lang
from ner_core.errors import EvertagError
from ner_core.formats import json_rows
from ner_core.formats.account import Account, check_mostly_good, count_by_type
from ner_core.formats.binary_tables import Cells, text_of
from ner_core.formats.columns import key_of
from ner_core.formats.entries import TAKEN_APART, entries_of, type_called, type_in_name
from ner_core.formats.entry_columns import (
    EVERYDAY,
    FIRST_ENTRIES,
    NAMES,
    EntryLayout,
    cell_at,
    configured_layout,
    named_layout,
    unnamed_layout,
)
from ner_core.formats.files import files_in, suffix_of
from ner_core.formats.headers import HEAD_ROWS, is_total
from ner_core.formats.sheets import Sheet, read_sheets
from ner_core.formats.text_files import read_lines
from ner_core.formats.word_lists import as_word_list

_BATCH = 1000  # rows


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
    unread: list[tuple[Sheet, list[str]]] = []
    for sheet in _sheets(account, lang, columns, encoding):
        is_list = not columns and (not sheet.header or _is_first_entry(sheet.header, type, account.path))
        if is_list:
            sheet = as_word_list(sheet, lang, account)
        head = list(islice(sheet.rows, HEAD_ROWS))
        first_row = sheet.header or [text_of(cell) for _, cells in head[:1] for cell in cells]
        layout: EntryLayout | None
        if columns:
            layout = configured_layout(first_row, columns, type, sheet.name)
        else:
            layout = unnamed_layout(head, type) if is_list else named_layout(first_row, head, type)
        if layout is None:
            unread.append((sheet, first_row))
        else:
            _record(layout, sheet.header, account)
            yield _entries(chain(head, sheet.rows), layout, type_in_name(account.path))
    for sheet, first_row in unread:
        if not account.used:
            raise _unknown_columns(sheet, first_row)
        account.leave_out("tables with no column of entries", sheet.name)


def _sheets(account: Account, lang: Lang, columns: Mapping[str, str], encoding: str | None) -> Iterable[Sheet]:
    lines = read_lines(account.path, lang, encoding)
    if suffix_of(account.path) in json_rows.SUFFIXES:
        return _json_sheets(lines, account)
    expected, everyday = ({*map(key_of, columns.values())}, frozenset()) if columns else (NAMES, EVERYDAY)
    sheets = list(read_sheets(account.path, lang, expected, everyday=everyday, lines=lines, account=account))
    tables = [sheet for sheet in sheets if sheet.header]
    for sheet in sheets if tables else ():
        if not sheet.header:  # beside a table, it is a cover or holds notes
            account.leave_out("sheets with no header", sheet.name)
    return tables or sheets


def _json_sheets(lines: Iterable[str], account: Account) -> Iterator[Sheet]:
    """Many records at a time as a table of all the keys so far, since a record may lack some."""
    rows = enumerate((row for _, row in json_rows.read_objects(lines, account)), 1)
    keys: dict[str, None] = {}
    while batch := list(islice(rows, 10 * _BATCH)):
        keys |= dict.fromkeys(key for _, row in batch for key in row)
        cells = [(number, [row.get(key, "") for key in keys]) for number, row in batch]
        yield Sheet(f"{account.path}, record", list(keys), iter(cells))


def _is_first_entry(header: Sequence[str], type: str | None, file: Path) -> bool:
    is_doubtful = len(header) == 1 and key_of(header[0]) in FIRST_ENTRIES and suffix_of(file) not in json_rows.SUFFIXES
    return is_doubtful and (type or type_in_name(file)) != "dynasty"


def _entries(rows: Iterator[Cells], layout: EntryLayout, default_type: str) -> Iterator[Entry]:
    """A column at a time, since millions of rows share a few thousand eras and museums."""
    seen = {at: set[str]() for at in layout.typed}
    while batch := [cells for _, cells in islice(rows, _BATCH)]:
        if is_total(batch[-1]):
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


def _column(batch: Sequence[Sequence[Any]], at: int) -> list[str]:
    try:
        return [cells[at].strip() for cells in batch]
    except IndexError, AttributeError:  # a short row, or a number
        return [cell_at(cells, at) for cells in batch]


def _record(layout: EntryLayout, header: Sequence[str] | None, account: Account) -> None:
    places = {type: at for at, type in layout.typed.items()} | {"entries": layout.word, "types": layout.label}
    account.used |= {
        role: cell_at(header or (), at) or f"column {at + 1}" for role, at in places.items() if at is not None
    }
    account.columns |= dict.fromkeys(header or ())


def _unknown_columns(sheet: Sheet, first_row: Sequence[object]) -> EvertagError:
    return EvertagError(
        f"{sheet.name} has the columns {', '.join(text_of(cell)[:30] for cell in first_row[:12])}. "
        "A catalogue's header names 藏品名称, 年代 and 所属博物馆 (or name, dynasty and museum), "
        "and a word list has an entry and, if you like, its type. "
        "For other names, set the dictionary's `columns`, as in {relic: 题名, dynasty: 断代}."
    )
