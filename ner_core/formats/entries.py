"""The dictionary entries that one cell gives, and the names of their types."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ner_core.corpus.records import Entry
from ner_core.formats.columns import key_of
from ner_core.formats.files import stem_of

_KNOWN_TYPES = {
    "museum": re.compile(r"(?<![a-z])museums?(?![a-z])|博物馆"),
    "dynasty": re.compile(r"(?<![a-z])(dynasty|dynasties|eras?)(?![a-z])|年代|朝代"),
    "relic": re.compile(r"(?<![a-z])relics?(?![a-z])|文物|藏品"),
}
TAKEN_APART = ("dynasty", "museum")  # a cell of these types may give several entries
_BRACKETED = re.compile(r"\s*[(（][^()（）]*[)）]")
_ERA_PATH = re.compile(r"\s*(?:-+>|[,，、/／\\|>＞→])+\s*")  # from the widest era down, or several of them
_ERA_JOINT = re.compile(r"(?<=[^\d\s])\s*[·•・‧.;；~～—–-]\s*(?=\D)")
# Rows of LNCRC's era table that are headings, or say that the era is unknown.
_NO_ERA = re.compile("其他|未知|待定|未确定|公历纪年|.*年代|.*不详")


def entries_of(text: str, type: str) -> Sequence[Entry]:
    """`text` has no space at its edges, and is not empty."""
    if type == "dynasty":
        return _dynasties(text)
    return _museums(text) if type == "museum" else [Entry(text, type)]


@lru_cache(maxsize=8192)
def _dynasties(cell: str) -> tuple[Entry, ...]:
    cell = _BRACKETED.sub("", cell).strip()
    if "。" in cell or len(cell) > 60:  # a description in the wrong column
        return ()
    names: dict[str, None] = {}
    for era in _ERA_PATH.split(cell):
        parts = _ERA_JOINT.split(era)
        names |= dict.fromkeys(parts if any(map(_NO_ERA.fullmatch, parts)) else [era, *parts])
    return tuple(Entry(name, "dynasty") for name in names if name[:1].isalpha() and not _NO_ERA.fullmatch(name))


@lru_cache(maxsize=8192)
def _museums(museum: str) -> tuple[Entry, ...]:
    """A register writes other names in brackets, 甲博物馆（乙纪念馆、丙陈列馆）, and running text uses each alone."""
    others = [
        other.strip().removeprefix("原")
        for bracketed in _BRACKETED.findall(museum)
        for other in re.split("[、，,；;]", bracketed.strip()[1:-1])
        if len(other) > 4 and other.endswith(("馆", "博物院"))
    ]
    names = dict.fromkeys([museum, _BRACKETED.sub("", museum), *others])
    return tuple(Entry(name, "museum") for name in names if name)


@lru_cache(maxsize=256)
def type_called(name: str) -> str:
    return next((type for type, pattern in _KNOWN_TYPES.items() if pattern.fullmatch(key_of(name))), name)


def type_in_name(file: Path) -> str:
    """museums.txt lists museums, era-codes.csv dynasties, and companies.txt the type `company`."""
    name = stem_of(file).casefold()
    known = [(found.end(), type) for type, pattern in _KNOWN_TYPES.items() if (found := pattern.search(name))]
    if known:
        return max(known)[1]  # 博物馆藏品 and museum-relics list relics
    return re.sub("ies$", "y", name) if name.endswith("ies") else re.sub("(?<=[^su])s$", "", name)
