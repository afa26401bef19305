"""Dictionary entries from a catalogue with LNCRC's columns, or from a plain word list."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from ner_core.corpus.records import Entry, Lang
from ner_core.formats.files import files_in
from ner_core.formats.sheets import read_sheets

_BRACKETED = re.compile(r"\s*[(（][^()（）]*[)）]")
_ERA_JOINT = re.compile(r"(?<=[^\d\s])\s*[·•・‧.;；~～—–-]\s*(?=\D)")
# Rows of LNCRC's era table that are headings, or say that the era is unknown.
_NO_ERA = {"其他", "不详", "年代不详", "未知", "待定", "地质年代", "考古学年代", "中国历史学年代", "公历纪年"}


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
    names = dict.fromkeys([era, *_ERA_JOINT.split(era)])
    return tuple(Entry(name, "dynasty") for name in names if name not in _NO_ERA and name[:1].isalpha())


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


def read_entries(path: Path, lang: Lang, type: str | None = None) -> Iterator[Entry]:
    for file in files_in(Path(path)):
        for sheet in read_sheets(file, lang, {"藏品名称", "年代", "所属博物馆"}):
            for _, cells in sheet.rows:
                if sheet.header:
                    yield from entries_of_row(*(cells[sheet.header.index(n)] for n in ("藏品名称", "年代", "所属博物馆")))
                else:
                    yield from _dynasties(cells[-1]) if "era" in file.name else _museums(cells[0])
