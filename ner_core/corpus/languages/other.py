"""Any language with no file of its own: what follows from its script."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ner_core.corpus.languages.language import Language, WordCutter
from ner_core.corpus.languages.spellings import in_lower_case
from ner_core.corpus.languages.stops import Stops, with_long_stretches_cut
from ner_core.corpus.records import Lang, Words

_MIN_WORDS = 4
_MIN_CHARACTERS = 10
_CODE = re.compile(r"</?[A-Za-z][^<>]{0,500}>|[{}]|://")


@dataclass
class _PlainCutter(WordCutter):
    """Each unit is a word."""

    lang: Lang
    package = ""  # it needs none

    def cut(self, texts: Sequence[str]) -> list[Words]:
        from ner_core.corpus.units import units_of  # which imports this package

        units = units_of(texts, self.lang)
        ends = units.ends.tolist()
        return [Words(ends[first:after], [""] * (after - first)) for first, after in pairwise(units.bounds.tolist())]

    def version(self) -> str:
        return "units"


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _too_few_words(text: str) -> str | None:
    """Numbers are no words, so the rows of a table are left out."""
    return "too_short" if sum(map(_has_letter, text.split())) < _MIN_WORDS else None


def _too_few_characters(text: str) -> str | None:
    return "too_short" if sum(map(str.isalpha, text)) < _MIN_CHARACTERS else None


def _looks_abbreviated(word: str, following: str) -> bool:
    """An initial, Dr or Sra, z.B or EE.UU, and the 3 of "3. Oktober"."""
    letters = sum(unicodedata.category(char)[0] != "M" for char in word)
    is_title = letters <= 3 and word.istitle()
    has_inner_stop = "." in word and word[-1].isalpha()
    return letters == 1 or is_title or has_inner_stop or (letters == 2 and word.isdigit())


_CASELESS = Language(
    code="",
    spaced=True,
    has_capitals=False,
    sentence_ends=Stops(_looks_abbreviated, opens_in_capital=False),
    word_cutter=lambda config: _PlainCutter(""),  # `_written_in` gives each language its code and cutter
    pool_filter=_too_few_words,
    word_filter=lambda text, words: None,
    is_prose=lambda text: _has_letter(text) and not _CODE.search(text),
    chunk_characters=400_000,
    encoder="FacebookAI/xlm-roberta-base",
)
_CASED = replace(
    _CASELESS,
    has_capitals=True,
    sentence_ends=Stops(_looks_abbreviated, opens_in_capital=True),
    hasty_spellings=((in_lower_case, 0.5),),
)
# Where words are not spaced, a full stop marks an abbreviation.
_UNSPACED = replace(
    _CASELESS,
    spaced=False,
    reads_spaces=True,
    sentence_ends=with_long_stretches_cut(Stops(lambda word, following: True, opens_in_capital=False)),
    pool_filter=_too_few_characters,
    chunk_characters=160_000,
    shortest_name=2,
)
# Hangul has spaces and full stops, but a name shares its word with a particle, so the unit is the syllable.
_SYLLABIC = replace(_UNSPACED, sentence_ends=_CASELESS.sentence_ends)

# ISO 639-1, by the usual script.
_CODES = (
    (_CASED, "aa ab af ak an av ay az ba be bg bi bm br bs ca ce ch co cs cu cv cy da de ee el en eo es et eu"),
    (_CASED, "ff fi fj fo fr fy ga gd gl gn gv ha ho hr ht hu hy hz ia id ie ig ik io is it jv kg ki kj kk kl"),
    (_CASED, "kr ku kv kw ky la lb lg li ln lt lu lv mg mh mi mk mn ms mt na nb nd ng nl nn no nr nv ny oc oj"),
    (_CASED, "om os pl pt qu rm rn ro ru rw sc se sg sk sl sm sn so sq sr ss st su sv sw tg tk tl tn to tr ts"),
    (_CASED, "tt tw ty uk uz ve vo wa wo xh yo za zu"),
    (_CASELESS, "ae am ar as bh bn cr dv fa gu he hi iu ka kn ks ml mr ne or pa pi ps sa sd si ta te ti ug ur yi"),
    (_UNSPACED, "bo dz ii ja km lo my th"),
    (_SYLLABIC, "ko"),
)
# Any bytes are valid in a code page of one byte a letter, so only these can be told from UTF-8 with a fault in it.
_CODE_PAGES = {"ja": ("cp932",), "ko": ("cp949",)}


def _written_in(script: Language, code: Lang) -> Language:
    return replace(
        script, code=code, code_pages=_CODE_PAGES.get(code, ()), word_cutter=lambda config: _PlainCutter(code)
    )


BY_SCRIPT = {code: _written_in(script, code) for script, codes in _CODES for code in codes.split()}
