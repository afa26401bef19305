"""Which unlabelled sentences are learned from: the papers' filters, then no held-out text, no repeats, and a cap."""

import unicodedata
from typing import NamedTuple

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.invisible import INVISIBLE
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Words

MAX_CHARACTERS = 1000  # not in the papers: a page with no full stop would otherwise be one training example
FILTERS = ("too_short", "too_long", "long_syllable", "long_word", "garbled")


def filter_reason(text: str, lang: Lang, words: Words | None = None) -> str | None:
    """Which of `FILTERS` drops the sentence, if any. Without `words`, only what no segmentation could change."""
    plain, language = INVISIBLE.sub("", unicodedata.normalize("NFC", text)), LANGUAGES[lang]
    if "\ufffd" in plain:
        return "garbled"
    if len(plain) > MAX_CHARACTERS:
        return "too_long"
    return language.pool_filter(plain) or (language.word_filter(text, words) if words else None)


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
