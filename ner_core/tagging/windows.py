"""Cutting any input into work of a bounded size: chunks of texts, and windows of their sentences."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np

from ner_core.corpus.hashing import Array, places_in
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Record, Words
from ner_core.corpus.splitting import sentence_bounds

Item = TypeVar("Item")

# A longer sentence is read in overlapping windows, so that no mention under the margin's length is cut.
WINDOW, MARGIN = 1000, 150
_BETWEEN = "\n\n"  # no sentence's end depends on what lies past this


def chunks_of(items: Iterable[Item], lang: Lang, text_of: Callable[[Item], str]) -> Iterator[list[Item]]:
    chunk, size, enough = [], 0, LANGUAGES[lang].chunk_characters
    for item in items:
        chunk.append(item)
        size += len(text_of(item)) + 10
        if size >= enough:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


class Passage:
    """Many texts as one, which spares each of them most calls, and is quick to send to another process."""

    def __init__(self, texts: Sequence[str], words: Sequence[Words | None] = (), documents: Sequence[int] = ()) -> None:
        """`documents` numbers the one that each text is part of. By default, each text is a document."""
        self.text, self.words, self.documents = _BETWEEN.join(texts), words, documents or range(len(texts))
        self.offsets = np.cumsum([0, *[len(text) + len(_BETWEEN) for text in texts]])

    def owners(self, places: Array) -> Array:
        """Which of the texts each offset lies in."""
        return self.offsets.searchsorted(places, "right") - 1

    def windows(self, lang: Lang) -> list[Array]:
        """Chunks of rows: a stretch to read, and the part of it in which a mention must start to count."""
        starts, ends = np.fromiter(chain.from_iterable(sentence_bounds(self.text, lang)), np.intp).reshape(-1, 2).T
        counts = (ends - starts - 1) // WINDOW + 1
        starts, ends = starts.repeat(counts), ends.repeat(counts)
        firsts = starts + WINDOW * places_in(np.append(0, counts.cumsum()))
        limits = firsts + WINDOW
        rows = np.stack([np.maximum(firsts - MARGIN, starts), np.minimum(limits + MARGIN, ends), firsts, limits], 1)
        return np.array_split(rows, len(self.text) // (2 * LANGUAGES[lang].chunk_characters) + 1)

    def cut(self, windows: Array) -> list[Record]:
        """The text of each window, with its words where they were given."""
        cut = [Record(self.text[start:end]) for start, end in windows[:, :2].tolist()]
        if any(self.words):
            owners = self.owners(windows[:, 0])
            columns = owners, windows[:, 0] - self.offsets[owners], np.diff(self.offsets)[owners] - len(_BETWEEN)
            for one, owner, start, whole in zip(cut, *(column.tolist() for column in columns), strict=True):
                words = self.words[owner]
                if len(one.text) == whole:
                    one.words = words
                elif words:
                    within = slice(bisect_right(words.ends, start), bisect_left(words.ends, start + len(one.text)) + 1)
                    one.words = Words([end - start for end in words.ends[within]], words.pos[within])
        return cut
