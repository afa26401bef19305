"""Words and parts of speech, from the language's segmenter, with dictionary entries kept whole."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self

from ner_core.corpus.invisible import VISIBLE
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.languages.language import SegmenterConfig
from ner_core.corpus.plain_spelling import plain_spelling
from ner_core.corpus.records import Lang, Span, Words

if TYPE_CHECKING:
    from ner_core.corpus.dictionary import Dictionary

_RULES = 1  # raise it when a change in this package gives other words
_BATCH_CHARACTERS = 300_000


class Segmenter:
    """Models load at the first call of `segment`, so asking for `version` is cheap."""

    def __init__(self, lang: Lang, config: SegmenterConfig | None = None, dictionary: Dictionary | None = None) -> None:
        self._cutter, self._dictionary = LANGUAGES[lang].word_cutter(config or SegmenterConfig()), dictionary

    @property
    def version(self) -> str:
        """Of the outside segmenter and its model."""
        return f"{self._cutter.package}-{self._cutter.version()}-{_RULES}"

    @property
    def slow(self) -> bool:
        return self._cutter.slow

    def segment(self, texts: Sequence[str]) -> list[Words]:
        """Each text's words, as offsets into the text as given. White space is no word."""
        return [words for batch in _batches(texts) for words in self.with_entries_whole(batch, self._cut(batch))]

    def _cut(self, texts: Sequence[str]) -> list[Words]:
        plain, origins = zip(*map(plain_spelling, texts), strict=True)
        return list(map(_in_given_text, self._cutter.cut(plain), origins, texts, strict=True))

    def with_entries_whole(self, texts: Sequence[str], found: Sequence[Words]) -> list[Words]:
        """What `segment` gives, from the words that it found with no dictionary."""
        if not self._dictionary:
            return list(found)
        return [
            _kept_whole(words, matches, text, self._cutter.name_pos)
            for words, matches, text in zip(found, self._dictionary.find(texts), texts, strict=True)
        ]

    def close(self) -> None:
        self._cutter.close()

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
        if cuts_in := VISIBLE.search(before):
            ends.append(previous + len(before))
            pos.append(words.pos[first])
        last = bisect_left(words.ends, match.end)
        cuts_out = VISIBLE.search(text, match.end, words.ends[last])
        ends.append(match.end if cuts_out else words.ends[last])
        pos.append(name_pos if cuts_in or cuts_out or first != last else words.pos[last])
        taken = last if cuts_out else last + 1
    return Words([*ends, *words.ends[taken:]], [*pos, *words.pos[taken:]])
