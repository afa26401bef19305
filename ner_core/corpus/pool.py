"""Which unlabelled sentences are learned from: the papers' filters, then no held-out text, no repeats, and a cap."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Lang, Words

MIN_CHARACTERS = 10  # Chinese; the rest are for Vietnamese
MIN_WORDS = 6
MAX_WORDS = 60
MAX_SYLLABLE_LETTERS = 10
MAX_WORD_SYLLABLES = 3
MAX_CHARACTERS = 1000  # not in the papers: a page with no full stop would otherwise be one training example

FILTERS = ("too_short", "too_long", "long_syllable", "long_word", "garbled")
_SYLLABLE = re.compile(r"[^\W_]+")
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff\u00ad]")


def _plain(text: str) -> str:
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text))


def filter_reason(text: str, lang: Lang, words: Words | None = None) -> str | None:
    """Which of `FILTERS` drops the sentence, if any. Without `words`, only what no segmentation could change."""
    plain = _plain(text)
    if "\ufffd" in plain:
        return "garbled"
    if len(plain) > MAX_CHARACTERS:
        return "too_long"
    if lang == "zh":
        return "too_short" if len("".join(plain.split())) < MIN_CHARACTERS else None

    syllables = _SYLLABLE.findall(plain)
    if len(syllables) < MIN_WORDS:
        return "too_short"
    if max(map(len, syllables)) > MAX_SYLLABLE_LETTERS:
        return "long_syllable"
    if words is None:
        return "too_long" if len(plain.split()) > MAX_WORDS * MAX_WORD_SYLLABLES else None
    # Punctuation is no word, and 1.250.000 is one syllable.
    found = (text[start:end] for start, end in pairwise([0, *words.ends]))
    sizes = [len(word.split()) for word in found if _SYLLABLE.search(word)]
    if len(sizes) < MIN_WORDS:
        return "too_short"
    if len(sizes) > MAX_WORDS:
        return "too_long"
    return "long_word" if max(sizes) > MAX_WORD_SYLLABLES else None


class Eligible(NamedTuple):
    """The sentences that may be learned from. A capped pool takes the first of `keys`."""

    keys: Array
    held_out: int
    duplicate: int


def eligible_keys(keys: Array, held_out: Array) -> Eligible:
    """Keys are hashes of content, so the lowest are a random sample that does not depend on the order of arrival."""
    allowed = keys[~np.isin(keys, held_out)]
    distinct = np.unique(allowed)
    return Eligible(distinct, len(keys) - len(allowed), len(allowed) - len(distinct))


def should_advance(current: Array, eligible: Array, size: int, refresh: float) -> bool:
    """Whether to replace the pool: at once if it holds a sentence that it no longer may, else when enough is new."""
    if len(current) > size or not np.isin(current, eligible).all():
        return True
    new = int((~np.isin(eligible[:size], current)).sum())
    return new > 0 and new >= refresh * len(current)
