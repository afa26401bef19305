"""A track's segmenter. If it is a slow one, each text's words are kept and never worked out twice."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import orjson

from ner_core.corpus.languages.language import SegmenterConfig
from ner_core.corpus.records import Words
from ner_core.corpus.segmentation import Segmenter
from ner_core.errors import EvertagError
from ner_core.stages.track import Track

_BATCH = 2000


@dataclass
class CachingSegmenter:
    segmenter: Segmenter
    cache: Path | None
    segmented: int = 0  # texts that were not in the cache

    def segment(self, texts: Sequence[str]) -> list[Words]:
        batches = (texts[first : first + _BATCH] for first in range(0, len(texts), _BATCH))
        return list(chain.from_iterable(map(self._remembered if self.cache else self._fresh, batches)))

    def _fresh(self, texts: Sequence[str]) -> list[Words]:
        self.segmented += len(texts)
        return self.segmenter.segment(texts) if texts else []

    def _remembered(self, texts: Sequence[str]) -> list[Words]:
        assert self.cache is not None
        try:
            return self._through_cache(texts)
        except sqlite3.OperationalError:  # a full disk or a lock, and no damage
            raise
        except sqlite3.DatabaseError:
            self.cache.unlink()
            return self._through_cache(texts)

    def _through_cache(self, texts: Sequence[str]) -> list[Words]:
        assert self.cache is not None
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
        with closing(sqlite3.connect(self.cache, timeout=600)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS words (key BLOB PRIMARY KEY, words BLOB) WITHOUT ROWID")
            query = f"SELECT key, words FROM words WHERE key IN ({','.join('?' * len(keys))})"
            known = dict(database.execute(query, keys))
            missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
            found = [orjson.dumps([list(ends), list(pos)]) for ends, pos in self._fresh(list(missing.values()))]
            known.update(zip(missing, found, strict=True))
            database.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", zip(missing, found, strict=True))
        return [Words(*orjson.loads(known[key])) for key in keys]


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
