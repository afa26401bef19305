"""Where sentences end, by the stops of any script."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ner_core.corpus.invisible import INVISIBLE, INVISIBLE_RANGES
from ner_core.corpus.languages.language import LINE_BREAKS

# These end a sentence whatever follows: Japanese, Arabic, Urdu, Indic, Armenian, Ethiopic, Burmese, Khmer, Tibetan.
_SURE_STOPS = "。｡！？؟۔।॥։።፧။។៕།"
_STOPS = f".!?…{_SURE_STOPS}"
_CLOSERS = rf"[”’»」』）)\]{INVISIBLE_RANGES}]*"
_OPENERS = rf"[\"'“‘„«»(\[¿¡\-–—{INVISIBLE_RANGES}]*"
_END = re.compile(
    rf"(?P<line>[{LINE_BREAKS}]\s*)"
    rf"|(?P<stops>[{_STOPS}]++)(?:[\"'“«](?!\S))?{_CLOSERS}(?:[\"'](?!\S))?"
    rf"(?=(?P<gap>[^\S{LINE_BREAKS}]*+){_OPENERS}[^\S{LINE_BREAKS}]?(?P<next>\w{{0,20}}\.?))"
)
_LOOK_BACK = 24  # characters; no abbreviation is longer
_LONGEST = 800  # characters with no stop, after which a space must do for one
_PHRASE = re.compile(r"\S+")


def _word_before(text: str, stop: int) -> str:
    """With its marks and inner stops, as in U.S or Ph.D. It is empty after a space or a bracket."""
    near = unicodedata.normalize("NFC", INVISIBLE.sub("", text[max(stop - _LOOK_BACK, 0) : stop]))
    start = len(near)
    while start and (near[start - 1] == "." or unicodedata.category(near[start - 1])[0] in "LMN"):
        start -= 1
    return near[start:]


@dataclass(frozen=True)
class Stops:
    """A line break always ends a sentence. In doubt, a full stop does not: a cut may fall inside a name."""

    goes_on: Callable[[str, str], bool]  # after a full stop, given the words before and after it
    opens_in_capital: bool

    def __call__(self, text: str) -> Iterator[int]:
        return (match.end() for match in _END.finditer(text) if self._is_end(match))

    def _is_end(self, match: re.Match[str]) -> bool:
        stops, following = match["stops"], match["next"]
        if match["line"] or stops[-1] in _SURE_STOPS:
            return True
        if not (match["gap"] and following) or (self.opens_in_capital and following[0].islower()):
            return False
        return stops != "." or not self.goes_on(_word_before(match.string, match.start()), following)


def with_long_stretches_cut(ends: Callable[[str], Iterator[int]]) -> Callable[[str], Iterator[int]]:
    """For scripts that may have no stop at all, and put a space between sentences, as between a name's parts."""

    def cut(text: str) -> Iterator[int]:
        start = 0
        for end in (*ends(text), len(text)):
            while end - start > _LONGEST:
                yield (start := _likeliest_end(text, start + _LONGEST // 4, start + _LONGEST) or end)
            if start < end:
                yield (start := end)

    return cut


def _likeliest_end(text: str, first: int, last: int) -> int | None:
    """The space with the longest phrases on both sides."""
    phrases = pairwise(_PHRASE.finditer(text, first, last))
    return max(((min(len(one[0]), len(other[0])), one.end()) for one, other in phrases), default=(0, None))[1]
