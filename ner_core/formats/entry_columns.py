"""Which columns of a dictionary's table hold entries, and of which type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ner_core.errors import EvertagError
from ner_core.formats.binary_tables import Cells, text_of
from ner_core.formats.columns import chosen_column, column_named, key_of, keys_of, missing_column
from ner_core.formats.entries import type_called
from ner_core.formats.headers import is_number

_RELIC = keys_of("藏品名称, 文物名称, 藏品名, 文物名, 器物名称, 展品名称, crName, relic name")
_ERA = keys_of("藏品年代, 文物年代, ccrAgeName")
_HOLDER = keys_of("所属博物馆, 收藏单位, 馆藏单位, collectionName")
_MUSEUM = keys_of("博物馆名称, 博物馆, museum")
_LOOSE_ERA = keys_of(
    "时期, time, 时间, age, date, 日期"
)  # an era only beside names, and if it holds words and not dates
_NO_RELIC = keys_of("姓名, 人名, 地名, họ tên")
_ROLES = {
    "relic": (*_RELIC, *keys_of("relic, 藏品, 文物, 展品, 器物, 器名")),
    "text": keys_of(
        "名称, name, text, entry, entity, word, term, 词, 词语, 词条, 实体, 中文名, 品名, tên, từ, thực thể"
    )
    + _NO_RELIC,
    "dynasty": (*keys_of("年代, 时代, 朝代"), *_ERA, *keys_of("dynasty, era, period")),
    "museum": (*_HOLDER, *_MUSEUM),
    "type": keys_of("type, label, tag, entity type, 类型, 标签, loại, nhãn"),
}
_USUAL_TYPES = keys_of(
    "PER, LOC, ORG, MISC, GPE, CRN, CRD, UL, MC, person, place, location, organisation, organization, company, "
    "product, relic, dynasty, era, museum, 人名, 人物, 地名, 地点, 机构, 组织, 文物, 藏品, 年代, 朝代, 博物馆, "
    "người, địa điểm, tổ chức"
)
NAMES = frozenset(key for keys in _ROLES.values() for key in keys)
EVERYDAY = NAMES - {*_RELIC, *_ERA, *_HOLDER, key_of("博物馆名称")}  # a word list may hold these as entries
# As a list's first line these are likelier an entry than a header: 时代 is a magazine too.
FIRST_ENTRIES = frozenset({*keys_of("时代, era, period"), *_ROLES["type"]})


@dataclass
class EntryLayout:
    """The columns that are read, by their places."""

    typed: dict[int, str] = field(default_factory=dict)  # each with the type of all its entries
    word: int | None = None  # a column whose entries take their type from `label`, or else from the file's name
    label: int | None = None


def configured_layout(header: Sequence[str], columns: Mapping[str, str], type: str | None, where: str) -> EntryLayout:
    places = {}
    for role, name in columns.items():
        if (found := chosen_column(name, header)) is None:
            raise EvertagError(missing_column(where, name, header))
        places[role] = header.index(found)
    word, label = places.pop("text", places.pop("name", None)), places.pop("type", None)
    typed = {at: type_called(role) for role, at in places.items()}
    if word is None and not typed:
        raise EvertagError(f"{where}: `columns` must say which column holds the entries, as in {{text: 名称}}.")
    is_catalogue = label is None and {"dynasty", "museum"} & {*typed.values()}
    if word is not None and (type or is_catalogue):
        return EntryLayout({word: type or "relic", **typed})
    return EntryLayout(typed, word, label)


def named_layout(header: Sequence[str], head: Sequence[Cells], type: str | None) -> EntryLayout | None:
    """By the usual names. None where those do not say which column holds the entries."""

    def place(keys: Sequence[str]) -> int | None:
        return None if (name := column_named(keys, header)) is None else header.index(name)

    relic, word, era, museum, label = map(place, _ROLES.values())
    wordy = wordy_columns(head)
    name = word if relic is None else relic
    if era is None and name is not None and (loose := place(_LOOSE_ERA)) is not None:
        era = loose if _holds_eras(head, loose) else None
    others = {at: role for at, role in ((era, "dynasty"), (museum, "museum")) if at is not None}
    if type and (own := [at for at, role in others.items() if role == type]):
        return EntryLayout({own[0]: type})
    if name is None:
        if type and len(unnamed := {*wordy} - others.keys()) == 1 and others:
            return EntryLayout(dict.fromkeys(unnamed, type))
        lists_museums = era is None and wordy[:1] == [place(_MUSEUM)]  # with their addresses, say
        if not others or not (lists_museums or {*wordy} <= others.keys()):
            return None  # rather than a catalogue without its relics
        return EntryLayout(dict.fromkeys(others, type) if type and len(others) == 1 else others)
    if relic is not None or (others and type in (None, "relic") and name != place(_NO_RELIC)):
        return EntryLayout({name: type or "relic", **others})
    return EntryLayout({name: type}) if type else EntryLayout({}, name, label)


def unnamed_layout(head: Sequence[Cells], type: str | None) -> EntryLayout | None:
    """A word list: an entry and perhaps its type, beside any columns of numbers."""
    word, *others = wordy_columns(head) or [0]
    if len(others) > 1:
        return None
    if others and _holds_types(head, word, others[0]):
        word, others = others[0], [word]
    return EntryLayout({word: type}) if type else EntryLayout({}, word, others[0] if others else None)


def _holds_types(head: Sequence[Cells], column: int, other: int) -> bool:
    """Rather than the other column: more of its values are usual names of types or, failing that, they repeat."""
    values = [{cell_at(cells, at) for _, cells in head} for at in (column, other)]
    own, others = (sum(key_of(value) in _USUAL_TYPES for value in found) / len(found) for found in values)
    return own > others if max(own, others) >= 0.5 else 2 * len(values[0]) <= len(values[1])


def _holds_eras(head: Sequence[Cells], column: int) -> bool:
    values = [text for _, cells in head if (text := cell_at(cells, column))]
    return 2 * sum(text[0].isalpha() and not text.isascii() for text in values) > len(values)


def wordy_columns(head: Sequence[Cells]) -> list[int]:
    """The columns that are neither empty nor numbers, such as codes and counts."""
    return [
        column
        for column in range(max((len(cells) for _, cells in head), default=0))
        if (values := [text for _, cells in head if (text := cell_at(cells, column))])
        and 2 * sum(map(is_number, values)) <= len(values)
    ]


def cell_at(cells: Sequence[Any], column: int) -> str:
    return text_of(cells[column]).strip() if column < len(cells) else ""
