"""What the tagger sees of a text: characters or runs of letters, each with a key that ignores its spelling.

A key is a sum over a unit's decomposed letters and marks. So NFC and NFD, full and half width, upper and lower case,
text with zero-width characters and, in Vietnamese, hòa and hoà all give the same keys, and the text is never rewritten.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ner_core.corpus.hashing import Array, pair, place_weights, places_in, run_keys, scramble
from ner_core.corpus.invisible import INVISIBLE
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.languages.letters import Letters
from ner_core.corpus.records import Lang

# Kinds of code point. Those from _LETTER up join into a unit of a spaced language.
_UNSEEN, _INVISIBLE, _SPACE, _ALONE, _LETTER, _MARK = range(6)
UPPER, LOWER, NUMERAL, IDEOGRAPH, SYMBOL, ACCENTED, CAPITALISED = (1 << bit for bit in range(7))
# Unicode 15.1 gave these a value. Stored models know them as ordinary characters, as 京 is in 北京.
_LATER_NUMERALS = frozenset("两京俩倆拐洞皕秭鈎钩")
_WEIGHTS = place_weights(np.arange(64))


def _sum_of(chars: list[str]) -> np.uint64:
    return scramble(np.array([ord(char) for char in chars], np.uint64)).sum(dtype=np.uint64)


class _CodePoints:
    """Filled as code points are met: describing all of Unicode would take longer than a short run."""

    def __init__(self, rules: Letters) -> None:
        self.rules = rules
        self.kinds, self.traits = np.zeros((2, 0x110000), np.uint8)
        self.letters, self.tones = np.zeros((2, 0x110000), np.uint64)

    def describe(self, code: int) -> None:
        char, rules = chr(code), self.rules
        category = unicodedata.category(char)
        plain = unicodedata.normalize("NFKD", char)
        folded = rules.fold(plain)
        if char.isspace():
            kind = _SPACE
        elif INVISIBLE.match(char):
            kind = _INVISIBLE
        elif rules.is_mark(char):
            kind = _MARK
        else:
            kind = _LETTER if rules.joins(char) else _ALONE
        self.letters[code] = _sum_of([part for part in folded if part not in rules.tones])
        self.tones[code] = _sum_of([part for part in folded if part in rules.tones])
        self.traits[code] = (
            UPPER * plain.isupper()
            + LOWER * plain.islower()
            + NUMERAL * (plain.isnumeric() and plain not in _LATER_NUMERALS)
            + IDEOGRAPH * (category == "Lo")
            + SYMBOL * (category[0] in "PS")
            + ACCENTED * (kind >= _LETTER and not folded.isascii())
        )
        self.kinds[code] = kind


_code_points = cache(_CodePoints)


@dataclass(frozen=True)
class Units:
    """The units of many texts, end to end: text i holds units `bounds[i]:bounds[i + 1]`."""

    bounds: Array
    starts: Array  # offsets into each unit's own text
    ends: Array
    keys: Array
    shapes: Array  # the trait bits above, and the length in letters from bit 7 up
    after_space: Array
    letters: Array  # a key for every letter, without its case or tone
    letter_bounds: Array  # unit i holds letters `letter_bounds[i]:letter_bounds[i + 1]`

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    @cached_property
    def places(self) -> Array:
        """How many units of its text come before each unit."""
        return places_in(self.bounds)

    @cached_property
    def remaining(self) -> Array:
        """How many units of its text come after each unit."""
        return np.repeat(self.lengths, self.lengths) - self.places - 1

    @cached_property
    def owners(self) -> Array:
        """The text that each unit is in."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def owners_of(self, some: Array) -> Array:
        """As `owners[some]`, and quicker for a few."""
        return self.bounds.searchsorted(some, "right") - 1

    @cached_property
    def caseless(self) -> Array:
        """Whether each unit's text lacks either capitals or small letters, so that case tells nothing."""
        filled = self.lengths > 0
        traits = np.bitwise_or.reduceat(self.shapes, self.bounds[:-1][filled])
        return np.repeat(traits & (UPPER | LOWER) != UPPER | LOWER, self.lengths[filled])

    def cased(self, capitals: bool = True) -> Units:
        """With keys that tell Anh from anh or, without `capitals`, with those that lower case would have."""
        return replace(self, keys=scramble(pair(self.keys, (self.shapes & CAPITALISED * capitals) > 0)))

    def shifted(self, values: Array, offset: int) -> Array:
        """For each unit, the value of the unit `offset` places on; 0 past its text's edge."""
        shifted = np.zeros_like(values)
        if offset > 0:
            shifted[:-offset] = values[offset:]
        else:
            shifted[-offset:] = values[: max(len(values) + offset, 0)]
        beyond = (self.bounds[:, None] + np.arange(min(-offset, 0), max(-offset, 0))).ravel()
        shifted[beyond[(beyond >= 0) & (beyond < len(values))]] = 0
        return shifted

    def locate(self, owners: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
        """The first unit that each stretch of text touches, and the unit after its last."""
        first = ((self.owners << 32) + self.ends).searchsorted((owners << 32) + starts, "right")
        return first, ((self.owners << 32) + self.starts).searchsorted((owners << 32) + ends)


def _by_run(combine: np.ufunc, values: Array, firsts: Array) -> Array:
    """Most runs are of one value, and often all are."""
    return values if len(firsts) == len(values) else combine.reduceat(values, firsts)


def _solid(codes: Array, table: _CodePoints) -> tuple[Array, Array, Array]:
    """The offset of each code point that is seen and no space, its kind, and the kind of the one seen before it."""
    kinds = table.kinds.take(codes)
    if not kinds.all():
        for code in set(codes[kinds == _UNSEEN].tolist()):
            table.describe(code)
        kinds = table.kinds.take(codes)
    offsets = (kinds > _SPACE).nonzero()[0]
    before = kinds.take(offsets - 1)
    if (hidden := before == _INVISIBLE).any():
        shown = (kinds != _INVISIBLE).nonzero()[0]
        before[hidden] = kinds[shown[shown.searchsorted(offsets[hidden]) - 1]]
    return offsets, kinds.take(offsets), before


def units_of(texts: Sequence[str], lang: Lang) -> Units:
    joined = "\n".join(["", *texts, ""])
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)
    table = _code_points(LANGUAGES[lang].letters)
    offsets, kinds, before = _solid(codes, table)
    codes = codes.take(offsets)
    same_letter = (kinds == _MARK) & (before > _SPACE)
    same_unit = same_letter | ((kinds == _LETTER) & (before >= _LETTER)) if LANGUAGES[lang].spaced else same_letter

    firsts, letter_firsts = (~same_unit).nonzero()[0], (~same_letter).nonzero()[0]
    letters = _by_run(np.add, table.letters.take(codes), letter_firsts)
    letter_bounds = np.append((~same_unit[~same_letter]).nonzero()[0], len(letters))
    places = places_in(letter_bounds) & 63 if len(letters) > len(firsts) else 0
    spelling = _by_run(np.add, letters * _WEIGHTS.take(places), letter_bounds[:-1])
    traits = table.traits.take(codes)
    shapes = _by_run(np.bitwise_or, traits, firsts) + (traits.take(firsts) & UPPER) * CAPITALISED

    text_starts = (
        np.append(0, np.fromiter(map(len, texts), np.intp, len(texts))).cumsum() + np.arange(len(texts) + 1) + 1
    )
    starts = offsets.take(firsts)
    bounds = starts.searchsorted(text_starts)
    shift = np.repeat(text_starts[:-1], np.diff(bounds))
    return Units(
        bounds=bounds,
        starts=starts - shift,
        ends=offsets.take(np.append(firsts, len(offsets))[1:] - 1) + 1 - shift,
        keys=scramble(spelling + _by_run(np.add, table.tones.take(codes), firsts)),
        shapes=shapes + (np.minimum(np.diff(letter_bounds), 7) << 7),
        after_space=before.take(firsts) == _SPACE,
        letters=letters,
        letter_bounds=letter_bounds,
    )


def text_keys(texts: Sequence[str], lang: Lang) -> Array:
    """A key for each text that all its spellings and spacings share. Pass many texts at once."""
    keys = [np.zeros(0, np.uint64)]
    for first in range(0, len(texts), 5000):
        units = units_of(texts[first : first + 5000], lang)
        keys.append(run_keys(units.keys, units.bounds))
    return np.concatenate(keys)
