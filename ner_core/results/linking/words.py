"""Names as words."""

import re
from functools import cache, lru_cache
from unicodedata import normalize

from ner_core.corpus.invisible import INVISIBLE
from ner_core.corpus.languages.letters import marks
from ner_core.corpus.languages.spellings import simplified_characters
from ner_core.corpus.languages.wording import Wording

_ACCENT = re.compile("[\u0300-\u036f]")

Words = tuple[str, ...]


@cache
def _word() -> re.Pattern[str]:
    letters = rf"[^\W_](?:[^\W_]|[{marks()}])*"
    return re.compile(f"{letters}(?:['’]{letters})?")


def words_of(name: str) -> Words:
    return tuple(_word().findall(normalize("NFKC", INVISIBLE.sub("", name))))


@lru_cache(maxsize=100_000)
def folded(word: str, tones: str) -> str:
    """The same for Hòa, hoà and HOÀ, where the grave accent is one of the `tones`."""
    return "".join(sorted(normalize("NFD", word.lower()), key=tones.__contains__))


def folded_words(name: str, tones: str) -> Words:
    return tuple(folded(word, tones) for word in words_of(name))


@lru_cache(maxsize=100_000)
def unaccented(word: str) -> str:
    return _ACCENT.sub("", normalize("NFD", word.lower())).replace("đ", "d").replace("ð", "d")


@cache
def _to_simplified() -> dict[int, str]:
    return str.maketrans(simplified_characters())


def simplified(name: str) -> str:
    return name if name.isascii() else name.translate(_to_simplified())


def is_native(word: str, wording: Wording) -> bool:
    return bool(wording.native_word.fullmatch(unaccented(word)))


def is_subsequence(short: Words, long: Words) -> bool:
    rest = iter(long)
    return all(word in rest for word in short)
