"""Cutting any input into work of a bounded size: chunks of texts, and windows of their sentences."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from ner_core.corpus.hashing import Array, places_in
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Record, Words
from ner_core.corpus.splitting import sentence_bounds

# A longer sentence is read in overlapping windows, so that no mention under the margin's length is cut.
WINDOW, MARGIN = 1000, 150
_BETWEEN = "\n\n"  # no sentence's end depends on what lies past this
_NO_EXTRA: dict[str, object] = {}


def chunks_of[Item](items: Iterable[Item], lang: Lang, text_of: Callable[[Item], str]) -> Iterator[list[Item]]:
    chunk, size, enough = [], 0, LANGUAGES[lang].chunk_characters
    for item in items:
        chunk.append(item)
        size += len(text_of(item)) + 10
        if size >= enough:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


class Part(NamedTuple):
    """Some of a passage, which is quick to send to another process."""

    text: str
    offset: int  # in the passage
    windows: Array  # rows of offsets in `text`: a stretch to read, and the part in which a mention must start to count
    words: Sequence[Words | None]  # of each window, if any were given

    def records(self) -> list[Record]:
        texts = [self.text[start:end] for start, end in zip(*self.windows.T[:2].tolist(), strict=True)]
        return list(map(Record, texts, repeat(()), repeat(_NO_EXTRA), self.words or repeat(None)))


class Passage:
    """Many texts as one, which spares each of them most calls."""

    def __init__(
        self, texts: Sequence[str], words: Sequence[Words | None] = (), documents: Array | None = None
    ) -> None:
        """`documents` numbers the one that each text is part of. By default, each text is a document."""
        self.text, self.words = _BETWEEN.join(texts), words
        self.documents = np.arange(len(texts)) if documents is None else documents
        self.offsets = np.append(0, (np.fromiter(map(len, texts), np.intp, len(texts)) + len(_BETWEEN)).cumsum())

    def owners(self, places: Array) -> Array:
        """Which of the texts each offset lies in."""
        return self.offsets.searchsorted(places, "right") - 1

    def parts(self, lang: Lang) -> list[Part]:
        """One, unless a long record makes the passage much longer than a chunk."""
        count = max(len(self.text) // LANGUAGES[lang].chunk_characters, 1)
        windows, parts = self._windows(lang), []
        for own in np.array_split(windows, min(count, len(windows) or 1)):
            start, end = (own[0, 0], own[-1, 1]) if len(own) else (0, 0)
            parts.append(Part(self.text[start:end], start, own - start, self._words_of(own) if any(self.words) else ()))
        return parts

    def _windows(self, lang: Lang) -> Array:
        starts, ends = np.fromiter(chain.from_iterable(sentence_bounds(self.text, lang)), np.intp).reshape(-1, 2).T
        counts = (ends - starts - 1) // WINDOW + 1
        starts, ends = starts.repeat(counts), ends.repeat(counts)
        firsts = starts + WINDOW * places_in(np.append(0, counts.cumsum()))
        limits = firsts + WINDOW
        return np.stack([np.maximum(firsts - MARGIN, starts), np.minimum(limits + MARGIN, ends), firsts, limits], 1)

    def _words_of(self, windows: Array) -> list[Words | None]:
        owners, found = self.owners(windows[:, 0]), []
        starts, ends = windows.T[:2] - self.offsets[owners]
        columns = owners, starts, ends, np.diff(self.offsets)[owners] - len(_BETWEEN)
        for owner, start, end, whole in zip(*(column.tolist() for column in columns), strict=True):
            if (words := self.words[owner]) and end - start < whole:
                within = slice(bisect_right(words.ends, start), bisect_left(words.ends, end) + 1)
                words = Words([last - start for last in words.ends[within]], words.pos[within])
            found.append(words)
        return found
