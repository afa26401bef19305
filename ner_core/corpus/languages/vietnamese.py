"""Vietnamese: syllables as units, underthesea for words, and DeepLML-NER's rules for the pool."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ner_core.corpus.invisible import INVISIBLE_RANGES
from ner_core.corpus.languages.language import CLOSERS, LINE_BREAKS, Language, WordCutter
from ner_core.corpus.languages.letters import VIETNAMESE_LETTERS
from ner_core.corpus.languages.spellings import in_bare_lower_case, in_lower_case, without_accents
from ner_core.corpus.languages.wording import VIETNAMESE_WORDING
from ner_core.corpus.records import Words

_MIN_WORDS = 6
_MAX_WORDS = 60
_MAX_SYLLABLE_LETTERS = 10
_MAX_WORD_SYLLABLES = 3
_SYLLABLE = re.compile(r"[^\W_]+")
# The pattern opens with one set of characters, which `re` scans for quickly, and then looks back to see which it met.
_END = re.compile(
    rf"[{LINE_BREAKS}.!?…](?:(?<=[{LINE_BREAKS}])\s*|[.!?…]*\"?{CLOSERS}"
    rf"(?:[{LINE_BREAKS}]\s*|(?=(\s*)[\"“‘(\-–{INVISIBLE_RANGES}]*\s?(\w?)(.?))))"
)
_WORD_BEFORE = re.compile(rf"[\w\u0300-\u036f{INVISIBLE_RANGES}]*")
_ABBREVIATIONS = frozenset("tp tx tt ts ths th pgs gs bs ks ls ng tr ph ch kh nh st mr mrs ms dr jr mt".split())  # noqa: SIM905


def _sentence_ends(text: str) -> Iterator[int]:
    for match in _END.finditer(text):
        gap, first, second = match.groups()
        if gap is None:
            yield match.end()
        elif first.isupper():
            backwards = _WORD_BEFORE.match(text[max(match.start() - 12, 0) : match.start()][::-1])
            word = "".join(filter(str.isalnum, unicodedata.normalize("NFC", backwards[0][::-1] if backwards else "")))
            initial = len(word) == 1 and word.isupper()
            if match[0] == "." and (initial or word.lower() in _ABBREVIATIONS):
                continue
            # With no space after the stop, only "word.Word" is a slip of the typist; "VOV.VN" is a name.
            if gap or (word[-1:].islower() and not second.isupper()):
                yield match.end()


class _Underthesea(WordCutter):
    package, slow, name_pos = "underthesea", True, "Np"
    also_needs = ("python-crfsuite",)

    def cut(self, texts: Sequence[str]) -> list[Words]:
        from ner_core.corpus.languages.vietnamese_words import segment_vietnamese

        return segment_vietnamese(texts)


def _pool_filter(text: str) -> str | None:
    """What holds however the text is segmented."""
    syllables = _SYLLABLE.findall(text)
    if len(syllables) < _MIN_WORDS:
        return "too_short"
    if max(map(len, syllables)) > _MAX_SYLLABLE_LETTERS:
        return "long_syllable"
    return "too_long" if len(text.split()) > _MAX_WORDS * _MAX_WORD_SYLLABLES else None


def _word_filter(text: str, words: Words) -> str | None:
    # Punctuation is no word, and 1.250.000 is one syllable.
    found = (text[start:end] for start, end in pairwise([0, *words.ends]))
    sizes = [len(word.split()) for word in found if _SYLLABLE.search(word)]
    if len(sizes) < _MIN_WORDS:
        return "too_short"
    if len(sizes) > _MAX_WORDS:
        return "too_long"
    return "long_word" if max(sizes) > _MAX_WORD_SYLLABLES else None


VIETNAMESE = Language(
    code="vi",
    wording=VIETNAMESE_WORDING,
    spaced=True,
    underscores_in_words=True,
    sentence_ends=_sentence_ends,
    word_cutter=lambda config: _Underthesea(),
    pool_filter=_pool_filter,
    word_filter=_word_filter,
    is_prose=lambda text: not text.isascii(),
    letters=VIETNAMESE_LETTERS,
    affixes=(2,),
    chunk_characters=400_000,
    encoder="FacebookAI/xlm-roberta-base",
    hasty_spellings=((in_lower_case, 0.5), (without_accents, 0.3), (in_bare_lower_case, 0.2)),
)
