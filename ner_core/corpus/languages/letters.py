"""What counts as a letter, and which spellings of one are the same. Stored models hold keys made by these rules."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_LAST_MARK = 0x1EFFF  # only variation selectors lie beyond


@dataclass(frozen=True)
class Letters:
    fold: Callable[[str], str]  # from a decomposed character to what all its spellings share
    joins: Callable[[str], bool]  # whether it makes one unit with its like, in a spaced language
    is_mark: Callable[[str], bool]  # whether it belongs to the letter before it
    tones: str = ""  # marks that mean the same on any letter of a unit


def _is_in_words(char: str) -> bool:
    """A letter or digit of any alphabet. Wide letters, such as Chinese ones, each stand for a syllable."""
    category = unicodedata.category(char)
    return unicodedata.east_asian_width(char) != "W" if category in ("Lo", "Lm") else _has_case_or_is_digit(char)


def _has_case_or_is_digit(char: str) -> bool:
    return unicodedata.category(char) in ("Lu", "Ll", "Lt", "Nd")


def _is_combining(char: str) -> bool:
    return unicodedata.category(char)[0] == "M"


def _ends_a_letter(char: str) -> bool:
    """Also the tail of a decomposed Hangul syllable, and a letter that decomposes into a mark, as half-width ﾞ does."""
    return "\u1160" <= char <= "\u11ff" or _is_combining(unicodedata.normalize("NFKD", char)[0])


ANY_LETTERS = Letters(lambda plain: plain.casefold().translate(_STRAIGHT_QUOTES), _is_in_words, _ends_a_letter)
# hòa is hoà, and Ð is typed for Đ. Chinese models were trained with these keys too.
VIETNAMESE_LETTERS = Letters(
    lambda plain: plain.lower().replace("ð", "đ"),
    _has_case_or_is_digit,
    _is_combining,
    tones="\u0300\u0301\u0303\u0309\u0323",
)


@cache
def marks() -> str:
    """For use inside [...]. `\\w` leaves marks out, and so would cut a Hindi word at each vowel."""
    return "".join(filter(_is_combining, map(chr, range(0x300, _LAST_MARK))))
