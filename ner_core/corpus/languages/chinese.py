"""Chinese: characters as units, rjieba or pyltp for words, and SCRNER's rule for the pool."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import get_ident

from ner_core.corpus.languages.language import CLOSERS, LINE_BREAKS, Language, SegmenterConfig, WordCutter
from ner_core.corpus.languages.letters import VIETNAMESE_LETTERS
from ner_core.corpus.languages.ltp import LtpProcess
from ner_core.corpus.languages.spellings import simplified_characters
from ner_core.corpus.languages.wording import CHINESE_WORDING
from ner_core.corpus.records import Words
from ner_core.errors import EvertagError
from ner_core.store.files import file_digest

_MIN_CHARACTERS = 10
_STOPS = "。｡！？!?"
# The pattern opens with one set of characters, which `re` scans for quickly, and then looks back to see which it met.
_END = re.compile(
    rf"[{LINE_BREAKS}{_STOPS}《](?:(?<=[{LINE_BREAKS}])\s*|(?<=[{_STOPS}])[{_STOPS}]*{CLOSERS}\s*"
    rf"|(?<=《)([^《》{LINE_BREAKS}]{{1,80}}》))"
)


def _sentence_ends(text: str) -> Iterator[int]:
    """A title in 《》 is matched only to be stepped over: it may hold a full stop."""
    return (match.end() for match in _END.finditer(text) if not match.lastindex)


def _located(words: Sequence[str], text: str) -> Words:
    end = 0
    ends = [end := text.index(word, end) + len(word) for word in words if word != " "]
    return Words(ends, [""] * len(ends))


class _Jieba(WordCutter):
    package = "rjieba"

    def cut(self, texts: Sequence[str]) -> list[Words]:
        import rjieba

        return [_located(rjieba.cut(text), text) for text in texts]


class _Ltp(WordCutter):
    package = "pyltp"

    def __init__(self, model: Path, python: Path) -> None:
        if not model.is_file():
            raise EvertagError(f"ltp_model {model} is not a file. Give the path of LTP 3.4's cws.model.")
        self._model, self._python = model, python
        self._workers: dict[tuple[int, int], LtpProcess] = {}

    def cut(self, texts: Sequence[str]) -> list[Words]:
        # One for each process and thread, since two that shared its pipes would get each other's answers.
        if (caller := (os.getpid(), get_ident())) not in self._workers:
            self._workers[caller] = LtpProcess(self._python, self._model)
        return list(map(_located, self._workers[caller].cut(texts), texts, strict=True))

    def version(self) -> str:
        return file_digest(self._model)

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()


def _word_cutter(config: SegmenterConfig) -> WordCutter:
    return _Ltp(Path(config.ltp_model), Path(config.ltp_python or sys.executable)) if config.ltp_model else _Jieba()


def _pool_filter(text: str) -> str | None:
    return "too_short" if len("".join(text.split())) < _MIN_CHARACTERS else None


CHINESE = Language(
    code="zh",
    wording=CHINESE_WORDING,
    spaced=False,
    sentence_ends=_sentence_ends,
    word_cutter=_word_cutter,
    pool_filter=_pool_filter,
    word_filter=lambda text, words: None,
    is_prose=lambda text: not text.isascii(),
    letters=VIETNAMESE_LETTERS,
    has_capitals=False,
    chunk_characters=160_000,
    encoder="google-bert/bert-base-chinese",
    variants=simplified_characters,
    code_pages=("gb18030",),
    shortest_name=3,
    has_relic_catalogues=True,
)
