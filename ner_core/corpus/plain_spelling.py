"""The spelling that word segmenters expect, with the way back to offsets in the text as it was given."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from ner_core.corpus.invisible import INVISIBLE

_ODD_SPACE = re.compile(r"[^\S ]")
_WIDE = re.compile("[０-９Ａ-Ｚａ-ｚ]")


def plain_spelling(text: str) -> tuple[str, Sequence[int] | None]:
    """The text in NFC, with plain spaces, narrow letters and digits, and nothing invisible.

    With it comes, unless offsets are unchanged, the offset in `text` of each offset in the plain text.
    """
    text = _WIDE.sub(lambda wide: chr(ord(wide[0]) - 0xFEE0), _ODD_SPACE.sub(" ", text))
    if unicodedata.is_normalized("NFC", text) and not INVISIBLE.search(text):
        return text, None
    letters: list[str] = []  # each with its marks
    starts: list[int] = []
    for offset, char in enumerate(text):
        if INVISIBLE.match(char):
            continue
        if letters and letters[-1] != " " and _joins(char):
            letters[-1] += char
        else:
            letters.append(char)
            starts.append(offset)
    composed = [unicodedata.normalize("NFC", letter) for letter in letters]
    origins = [start for start, letter in zip(starts, composed, strict=True) for _ in letter]
    return "".join(composed), [*origins, len(text)]


@cache
def _joins(char: str) -> bool:
    is_hangul_tail = "\u1160" <= char <= "\u11ff"
    return is_hangul_tail or unicodedata.category(char)[0] == "M"
