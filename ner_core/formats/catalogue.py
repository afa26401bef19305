"""Dictionary entries from a catalogue with LNCRC's columns, or from a plain word list."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from ner_core.corpus.records import Entry, Lang
from ner_core.errors import EvertagError
from ner_core.formats import json_rows
from ner_core.formats.binary_tables import Cells, text_of
from ner_core.formats.columns import column_named, key_of, keys_of
from ner_core.formats.files import files_in, stem_of, suffix_of
from ner_core.formats.sheets import HEAD_ROWS, Sheet, read_sheets
from ner_core.formats.text_files import read_lines

_RELIC = keys_of("藏品名称, 文物名称, 藏品名, 文物名, crName, relic, relic name")
_ERA = keys_of("年代, 时代, 朝代, 藏品年代, 文物年代, ccrAgeName, dynasty, era, period")
_MUSEUM = keys_of("所属博物馆, 收藏单位, 馆藏单位, 博物馆名称, 博物馆, collectionName, museum")
_WORD = keys_of("名称, name, text, entry, entity, word, term, 词, 词语, 词条, 实体, tên, từ, thực thể")
_TYPE = keys_of("type, label, tag, entity type, 类型, 标签, loại, nhãn")
_COLUMNS = {*_RELIC, *_ERA, *_MUSEUM, *_WORD, *_TYPE}
_KNOWN_TYPES = {
    "museum": re.compile(r"(?<![a-z])museums?(?![a-z])|博物馆"),
    "dynasty": re.compile(r"(?<![a-z])(dynasty|dynasties|eras?)(?![a-z])|年代|朝代"),
    "relic": re.compile(r"(?<![a-z])relics?(?![a-z])|文物|藏品"),
}
_JIEBA_LINE = re.compile(r"(\S+) \d+( [a-z]+)?")  # a word, its frequency and its part of speech
_BRACKETED = re.compile(r"\s*[(（][^()（）]*[)）]")
_ERA_JOINT = re.compile(r"(?<=[^\d\s])\s*[·•・‧.;；~～—–-]\s*(?=\D)")
# Rows of LNCRC's era table that are headings, or say that the era is unknown.
_NO_ERA = re.compile("其他|未知|待定|未确定|公历纪年|.*年代|.*不详")


def entries_of_row(name: str | None, era: str | None, museum: str | None) -> Iterator[Entry]:
    """The entries in one catalogue row."""
    if name and (name := name.strip()):
        yield Entry(name, "relic")
    if era:
        yield from _dynasties(era)
    if museum:
        yield from _museums(museum)


@lru_cache(maxsize=8192)
def _dynasties(era: str) -> tuple[Entry, ...]:
    era = _BRACKETED.sub("", era).strip()
    if "。" in era:  # a description in the wrong column
        return ()
    names = dict.fromkeys([era, *_ERA_JOINT.split(era)])
    return tuple(Entry(name, "dynasty") for name in names if name[:1].isalpha() and not _NO_ERA.fullmatch(name))


@lru_cache(maxsize=8192)
def _museums(museum: str) -> tuple[Entry, ...]:
    """A register writes other names in brackets, 甲博物馆（乙纪念馆、丙陈列馆）, and running text uses each alone."""
    museum = museum.strip()
    others = [
        other.strip().removeprefix("原")
        for bracketed in _BRACKETED.findall(museum)
        for other in re.split("[、，,；;]", bracketed.strip()[1:-1])
        if len(other) > 4 and other.endswith(("馆", "博物院"))
    ]
    names = dict.fromkeys([museum, _BRACKETED.sub("", museum), *others])
    return tuple(Entry(name, "museum") for name in names if name)


def _typed(text: str, type: str) -> Sequence[Entry]:
    if type == "dynasty":
        return _dynasties(text)
    return _museums(text) if type == "museum" else [Entry(text, type)]


def read_entries(path: Path, lang: Lang, type: str | None = None) -> Iterator[Entry]:
    """The entries of a file or folder, streamed; some may come more than once. `type` is that of plain word lists."""
    for file in files_in(Path(path)):
        is_json = suffix_of(file) in json_rows.SUFFIXES
        has_header = False
        for sheet in _json_sheets(file, lang) if is_json else read_sheets(file, lang, _COLUMNS):
            if sheet.header is not None:
                has_header = True
                yield from _named_columns(sheet, sheet.header, file, type)
            elif not has_header:  # after a table, such a sheet holds notes
                yield from _unnamed_columns(sheet, file, type)


def _json_sheets(file: Path, lang: Lang) -> Iterator[Sheet]:
    rows = (row for _, row in json_rows.read_objects(read_lines(file, lang), file))
    for header, alike in groupby(enumerate(rows, 1), key=lambda numbered: list(numbered[1])):
        yield Sheet(f"{file}, record", header, ((number, list(row.values())) for number, row in alike))


def _named_columns(sheet: Sheet, header: list[str], file: Path, type: str | None) -> Iterator[Entry]:
    relic, era, museum, word, label = (
        None if (name := column_named(keys, header)) is None else header.index(name)
        for keys in (_RELIC, _ERA, _MUSEUM, _WORD, _TYPE)
    )
    if relic is None and era is None and museum is None:
        if word is None:
            raise _unknown_columns(file, header)
        return _word_list(sheet.rows, word, label, file, type)
    head = list(islice(sheet.rows, HEAD_ROWS))
    if relic is None and word is None and era is not None and {*_wordy_columns(head)} - {era, museum}:
        raise _unknown_columns(file, header)  # rather than a catalogue without its relics
    return _catalogue(chain(head, sheet.rows), word if relic is None else relic, era, museum)


def _catalogue(rows: Iterable[Cells], relic: int | None, era: int | None, museum: int | None) -> Iterator[Entry]:
    # Millions of rows share a few thousand eras and museums.
    eras: dict[str, None] = {}
    museums: dict[str, None] = {}
    for _, cells in rows:
        if relic is not None and (name := text_of(cells[relic]).strip()):
            yield Entry(name, "relic")
        if era is not None:
            eras[text_of(cells[era])] = None
        if museum is not None:
            museums[text_of(cells[museum])] = None
    yield from chain(*map(_dynasties, eras), *map(_museums, museums))


def _unnamed_columns(sheet: Sheet, file: Path, type: str | None) -> Iterator[Entry]:
    rows = (row for row in sheet.rows if not text_of(row[1][0]).startswith("#"))
    head = list(islice(rows, HEAD_ROWS))
    if head and all(len(cells) == 1 and _JIEBA_LINE.fullmatch(text_of(cells[0])) for _, cells in head):
        return _word_list(((number, cells[0].split()) for number, cells in chain(head, rows)), 0, None, file, type)
    wordy = _wordy_columns(head)
    if len(wordy) > 2:
        raise _unknown_columns(file, head[0][1])
    return _word_list(chain(head, rows), wordy[0] if wordy else 0, wordy[1] if wordy[1:] else None, file, type)


def _wordy_columns(head: Sequence[Cells]) -> list[int]:
    """The columns that are neither empty nor numbers, such as codes and counts."""
    return [
        column
        for column in range(max((len(cells) for _, cells in head), default=0))
        if (values := [text for _, cells in head if (text := _cell(cells, column))])
        and 2 * sum(text.replace(".", "", 1).isdigit() for text in values) <= len(values)
    ]


def _word_list(rows: Iterable[Cells], word: int, label: int | None, file: Path, type: str | None) -> Iterator[Entry]:
    default = _type_in_name(file)
    for _, cells in rows:
        if text := _cell(cells, word):
            named = "" if label is None else _cell(cells, label)
            yield from _typed(text, type or _type_called(named) or default)


def _cell(cells: Sequence[Any], column: int) -> str:
    return text_of(cells[column]).strip() if column < len(cells) else ""


@lru_cache(maxsize=256)
def _type_called(name: str) -> str:
    return next((type for type, pattern in _KNOWN_TYPES.items() if pattern.fullmatch(key_of(name))), name)


def _type_in_name(file: Path) -> str:
    """museums.txt lists museums, era-codes.csv dynasties, and companies.txt the type `company`."""
    name = stem_of(file).casefold()
    known = [(found.end(), type) for type, pattern in _KNOWN_TYPES.items() if (found := pattern.search(name))]
    if known:
        return max(known)[1]  # 博物馆藏品 and museum-relics list relics
    return re.sub("ies$", "y", name) if name.endswith("ies") else re.sub("(?<=[^su])s$", "", name)


def _unknown_columns(file: Path, first_row: Sequence[Any]) -> EvertagError:
    return EvertagError(
        f"{file} has the columns {', '.join(text_of(cell)[:30] for cell in first_row[:12])}. A catalogue's header "
        "names 藏品名称, 年代 and 所属博物馆 (or name, dynasty and museum). "
        "A word list has an entry and, if you like, its type."
    )
