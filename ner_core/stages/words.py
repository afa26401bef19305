"""A track's segmenter. If it is a slow one, each text's words are kept and never worked out twice."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import orjson

from ner_core.corpus.languages.language import SegmenterConfig
from ner_core.corpus.records import Words
from ner_core.corpus.segmentation import Segmenter
from ner_core.errors import EvertagError
from ner_core.stages.track import Track
from ner_core.store.memo import Memo

_BATCH = 2000


@dataclass
class CachingSegmenter:
    segmenter: Segmenter
    cache: Path | None
    segmented: int = 0  # texts that were not in the cache

    def segment(self, texts: Sequence[str]) -> list[Words]:
        read = self._remembered if self.cache else self._fresh
        return [words for batch in batched(texts, _BATCH, strict=False) for words in read(batch)]

    def _fresh(self, texts: Sequence[str]) -> list[Words]:
        self.segmented += len(texts)
        return self.segmenter.segment(texts)

    def _remembered(self, texts: Sequence[str]) -> list[Words]:
        def work_out(new: list[bytes]) -> list[bytes]:
            return [orjson.dumps([list(ends), list(pos)]) for ends, pos in self._fresh([one.decode() for one in new])]

        assert self.cache
        return [Words(*orjson.loads(one)) for one in Memo(self.cache).answers([t.encode() for t in texts], work_out)]


def segmenter_version(track: Track) -> str | None:
    """None for a recipe that reads no words, and where the segmenter's model is missing, which its use then reports."""
    if track.config.learning_recipe.segmented:
        with suppress(EvertagError):
            return Segmenter(track.lang, track.config.segmenter.for_segmenter()).version
    return None


@contextmanager
def open_segmenter(track: Track, config: SegmenterConfig | None = None) -> Iterator[CachingSegmenter]:
    """It has no dictionary: whoever reads the words makes its own entries whole."""
    with Segmenter(track.lang, config or track.config.segmenter.for_segmenter()) as segmenter:
        yield CachingSegmenter(segmenter, track.paths.word_cache(segmenter.version) if segmenter.slow else None)
