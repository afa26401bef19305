"""`periods`: China's dynasties and reigns."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from posixpath import commonpath
from unicodedata import normalize

from ner_core.results.linking.linker import Description, Entity, Link, Linker
from ner_core.results.linking.words import simplified
from ner_core.store.files import file_digest

_TABLE = Path(__file__).with_name("periods.txt")
_REIGN = re.compile(r" (\D+?)(-?\d+)-(-?\d+)(?::(\w+))?")
# What may stand around and between the names of periods without saying more than they do.
_FILLER = (
    r"[^\W\d_]{1,2}[宗帝祖王]|王朝|时[期代]?|期间|年[间制造]?|[初早前中后晚末盛]+[期年叶]?|[代朝间大约至到和或及]|[两三][代朝]"
    r"|[\d一二三四五六七八九十廿元]+年|[甲乙丙丁戊己庚辛壬癸][子丑寅卯辰巳午未申酉戌亥]|公元前?|世纪"
    r"|dynast(?:y|ies)|reign|period|era|age|early|middle|mid|late|the|of|bce?|ce|ad|[\d\W_]"
)
_GAP = re.compile(r"[\s·・•;]")
_STEP = re.compile("[·・•;]")
_CLAUSE = re.compile(r"[^，。；：,;:\s《》]+")
_YEARS = re.compile(r"(?:公元)?(\d{4})年?(?:\W+(\d{4})年?)?")
RANGE = "–"  # between the ends of a time that spans dynasties


def _spelling(text: str) -> str:
    """Reigns such as 元祐 are written with 佑 too, in both scripts."""
    return simplified(normalize("NFKC", text).lower()).replace("佑", "祐")


@cache
def _table() -> tuple[dict[str, Description], dict[str, list[str]]]:
    """Each period by its path, and the paths that each name may stand for."""
    periods: dict[str, Description] = {}
    paths, dynasty = defaultdict(list), Entity("", "")
    for line in _TABLE.read_text("utf-8").splitlines():
        head, *words = line.split()
        if head == "+":
            for reign, first, last, latin in _REIGN.findall(line):
                path = f"{dynasty.id}/{reign}"
                periods[path] = Description(Entity(path, dynasty.name + reign, path, dynasty.id), int(first), int(last))
                for name in filter(None, (reign, latin)):
                    paths[_spelling(name)].append(path)
        elif head != "#":
            parent, _, name = head.rpartition("/")
            years = [None if year == "-" else int(year) for year in words[:2]]
            dynasty = Entity(head, name, head, parent or None)
            periods[head] = Description(dynasty, *years)
            for alias in (name, *words[2:]):
                paths[_spelling(alias)].append(head)
    return periods, dict(paths)


@cache
def _token() -> re.Pattern[str]:
    names = sorted(_table()[1], key=len, reverse=True)
    long, single = ("|".join(name for name in names if (len(name) > 1) == wanted) for wanted in (True, False))
    return re.compile(rf"({long})|元年|({single})|{_FILLER}")


def _names_in(text: str) -> tuple[list[str], bool]:
    """The names of periods that the text opens with, and whether it says nothing else."""
    names: list[str] = []
    read = 0
    while token := _token().match(text, read):
        names += filter(None, token.groups())
        read = token.end()
    return names, read == len(text)


def _within(path: str, wider: str) -> bool:
    return f"{path}/".startswith(f"{wider}/")


def _span_of(paths: list[str]) -> str | None:
    """One period that holds them all, or else the stretch from the first dynasty to the last."""
    narrowest = [path for path in dict.fromkeys(paths) if not any(_within(other, path) for other in {*paths} - {path})]
    if shared := commonpath(narrowest):
        return shared
    first, last, order = narrowest[0].partition("/")[0], narrowest[-1].partition("/")[0], list(_table()[0])
    return first + RANGE + last if order.index(first) < order.index(last) else None  # 清明 is a festival


def _of_years(first: int, last: int) -> str | None:
    """Years name a period only where no other was running beside it."""
    holding = [
        path
        for path, period in _table()[0].items()
        if period.first_year and period.last_year and period.first_year <= first <= last <= period.last_year
    ]
    path = _span_of(holding) if holding else None
    return None if path is None or RANGE in path else path


@lru_cache(maxsize=100_000)
def _path_of(text: str, whole: bool) -> str | None:
    text = _GAP.sub("", _spelling(text))
    if years := _YEARS.fullmatch(text):
        return None if whole else _of_years(int(years[1]), int(years[2] or years[1]))
    names, is_whole = _names_in(text)
    # 战国时再 is a mention that ran on, but 清洗 and 金属 are other words.
    if not is_whole and (whole or text.isascii() or not any(len(name) > 1 or f"{name}代" in text for name in names)):
        return None
    choices = [_table()[1][name] for name in names]
    sure = [paths[0] for paths in choices if len(paths) == 1]
    fitting = [[path for path in paths if any(_within(path, wider) for wider in sure)] for paths in choices]
    found = [*sure, *(paths[0] for paths in fitting if len(paths) == 1)]
    return _span_of(found) if found else None


class Periods(Linker):
    @property
    def version(self) -> str:
        return file_digest(_TABLE)

    def link_alone(self, name: str) -> Link:
        path = _path_of(name, whole=False)
        if path and RANGE in path and _STEP.search(name):  # a catalogue's steps from wide to narrow: 宋·辽
            path = _path_of(_STEP.split(name)[-1], whole=False)
        described = self.describe(path) if path else None
        return Link(described and described.entity)

    def describe(self, id: str) -> Description | None:
        periods = _table()[0]
        first, spans, last = id.partition(RANGE)
        if spans and first in periods and last in periods:
            return Description(Entity(id, id, id), periods[first].first_year, periods[last].last_year)
        return periods.get(id)

    def spot(self, sentence: str) -> Iterator[tuple[int, int]]:
        """As in a catalogue's line: 竹鸡图轴，近现代，纸本。"""
        clauses = (clause for clause in _CLAUSE.finditer(sentence) if len(clause[0]) <= 12)
        return (clause.span() for clause in clauses if _path_of(clause[0], whole=True))
