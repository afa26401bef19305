"""Words and parts of speech: rjieba or pyltp for Chinese, underthesea for Vietnamese."""

import hashlib
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ner_core.corpus.ltp import LtpProcess
from ner_core.corpus.plain_spelling import is_visible, plain_spelling
from ner_core.corpus.records import Lang, Span, Words
from ner_core.errors import EvertagError
from ner_core.storage import file_digest, fingerprint

if TYPE_CHECKING:
    from ner_core.corpus.dictionary import Dictionary

_RULES_VERSION = 1  # raise it when a change here gives other words
_BATCH_CHARACTERS = 300_000
_NAME_POS = {"zh": "", "vi": "Np"}


@dataclass(frozen=True)
class SegmenterConfig:
    """With `ltp_model` (LTP 3.4's cws.model), Chinese is segmented by pyltp under the interpreter `ltp_python`."""

    ltp_model: Path | None = None
    ltp_python: Path | None = None


class Segmenter:
    """Models load at the first call of `segment`, so asking for `version` is cheap."""

    def __init__(
        self,
        lang: Lang,
        config: SegmenterConfig = SegmenterConfig(),
        dictionary: "Dictionary | None" = None,
    ) -> None:
        self._lang, self._dictionary = lang, dictionary
        self._ltp_model = Path(config.ltp_model) if lang == "zh" and config.ltp_model else None
        self._ltp_python = Path(config.ltp_python or sys.executable)
        self._ltp: LtpProcess | None = None
        if self._ltp_model and not self._ltp_model.is_file():
            raise EvertagError(f"ltp_model {self._ltp_model} is not a file. Give the path of LTP 3.4's cws.model.")

    @cached_property
    def version(self) -> str:
        """Changes when the segmenter, its model or the dictionary does."""
        from importlib import metadata  # slow to import, and tagging has no use for it

        name = "underthesea" if self._lang == "vi" else "pyltp" if self._ltp_model else "rjieba"
        model = file_digest(self._ltp_model) if self._ltp_model else metadata.version(name)
        entries = hashlib.sha256(self._dictionary.keys.data).hexdigest() if self._dictionary else None
        return f"{name}-{fingerprint(_RULES_VERSION, model, entries)}"

    def segment(self, texts: Sequence[str]) -> list[Words]:
        """Each text's words, as offsets into the text as given. White space is no word."""
        return [words for batch in _batches(texts) for words in self._segment_batch(batch)]

    def _segment_batch(self, texts: Sequence[str]) -> list[Words]:
        plain, origins = zip(*map(plain_spelling, texts), strict=True)
        found = list(map(_in_given_text, self._cut(plain), origins, texts))
        if not self._dictionary:
            return found
        return [
            _kept_whole(words, matches, text, _NAME_POS[self._lang])
            for words, matches, text in zip(found, self._dictionary.find(texts), texts, strict=True)
        ]

    def _cut(self, texts: Sequence[str]) -> list[Words]:
        if self._lang == "vi":
            from ner_core.corpus.vietnamese import segment_vietnamese

            return segment_vietnamese(texts)
        if self._ltp_model:
            self._ltp = self._ltp or LtpProcess(self._ltp_python, self._ltp_model)
            return list(map(_located, self._ltp.cut(texts), texts))
        import rjieba

        return [_located(rjieba.cut(text), text) for text in texts]

    def close(self) -> None:
        if self._ltp:
            self._ltp.close()
            self._ltp = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _located(words: Sequence[str], text: str) -> Words:
    end = 0
    ends = [end := text.index(word, end) + len(word) for word in words if word != " "]
    return Words(ends, [""] * len(ends))


def _in_given_text(words: Words, origins: Sequence[int] | None, text: str) -> Words:
    if origins is None or not (last := len(text.rstrip())):
        return words
    # Two words may share one letter's origin, where a segmenter parts a mark from its letter.
    tagged = {origins[end]: pos for end, pos in zip(words.ends, words.pos, strict=True) if origins[end] > origins[0]}
    return Words([*list(tagged)[:-1], last], list(tagged.values()) or [""])


def _kept_whole(words: Words, matches: Sequence[Span], text: str, name_pos: str) -> Words:
    """Make each match one word. A single character is whole already: 明 must not split 说明."""
    ends: list[int] = []
    pos: list[str] = []
    taken = 0
    for match in matches:
        if len(match.text) == 1:
            continue
        first = bisect_right(words.ends, match.start)
        ends += words.ends[taken:first]
        pos += words.pos[taken:first]
        previous = ends[-1] if ends else 0
        before = text[previous : match.start].rstrip()
        if cuts_in := is_visible(before):
            ends.append(previous + len(before))
            pos.append(words.pos[first])
        last = bisect_left(words.ends, match.end)
        cuts_out = is_visible(text[match.end : words.ends[last]])
        ends.append(match.end if cuts_out else words.ends[last])
        pos.append(name_pos if cuts_in or cuts_out or first != last else words.pos[last])
        taken = last if cuts_out else last + 1
    return Words([*ends, *words.ends[taken:]], [*pos, *words.pos[taken:]])
