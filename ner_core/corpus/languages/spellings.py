"""Other ways to spell a text. Each keeps every offset."""

import unicodedata
from functools import cache

_STROKED = {"đ": "d", "ð": "d", "Đ": "D", "Ð": "D"}  # Unicode does not take these apart
_ZERO_WIDTH = "\u200b"


def in_lower_case(text: str) -> str:
    return "".join(char.lower()[0] for char in text)


@cache
def _bare(char: str) -> str:
    if unicodedata.combining(char):
        return _ZERO_WIDTH
    return _STROKED.get(char) or unicodedata.normalize("NFD", char)[0]


def without_accents(text: str) -> str:
    return "".join(map(_bare, text))


def in_bare_lower_case(text: str) -> str:
    return without_accents(in_lower_case(text))


@cache
def simplified_characters() -> dict[str, str]:
    """The Simplified form of each Traditional character, by OpenCC."""
    from opencc import OpenCC

    characters = [chr(code) for code in range(0x4E00, 0xA000)]
    pairs = zip(characters, OpenCC("t2s").convert("\n".join(characters)).split("\n"), strict=True)
    # 乾 is simplified only where it means dry. In names, such as 乾隆, both scripts write it.
    return {old: new for old, new in pairs if old not in (new, "乾") and "\u4e00" <= new < "\ua000"}
