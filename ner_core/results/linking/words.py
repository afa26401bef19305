"""Names as words."""

import re
from functools import lru_cache
from unicodedata import normalize

from ner_core.corpus.invisible import INVISIBLE
from ner_core.corpus.languages.wording import Wording

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
_ACCENT = re.compile("[\u0300-\u036f]")
_TONES = "\u0300\u0301\u0303\u0309\u0323"

Words = tuple[str, ...]


def words_of(name: str) -> Words:
    return tuple(_WORD.findall(normalize("NFKC", INVISIBLE.sub("", name))))


@lru_cache(maxsize=100_000)
def folded(word: str) -> str:
    """The same for Hòa, hoà and HOÀ."""
    return "".join(sorted(normalize("NFD", word.lower()), key=_TONES.__contains__))


def folded_words(name: str) -> Words:
    return tuple(map(folded, words_of(name)))


@lru_cache(maxsize=100_000)
def unaccented(word: str) -> str:
    return _ACCENT.sub("", normalize("NFD", word.lower())).replace("đ", "d").replace("ð", "d")


def is_native(word: str, wording: Wording) -> bool:
    return bool(wording.native_word.fullmatch(unaccented(word)))


def is_subsequence(short: Words, long: Words) -> bool:
    rest = iter(long)
    return all(word in rest for word in short)
