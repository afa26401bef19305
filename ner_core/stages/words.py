"""A track's segmenter. Vietnamese is slow to segment, so each text's words are kept and never worked out twice."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import orjson

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.records import Words
from ner_core.corpus.segmentation import Segmenter
from ner_core.stages.dictionary import current_dictionary
from ner_core.stages.track import Track
from ner_core.store.files import FORMAT_VERSION, fingerprint

_BATCH = 2000


@dataclass
class TrackSegmenter:
    segmenter: Segmenter
    version: str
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


@contextmanager
def open_segmenter(track: Track) -> Iterator[TrackSegmenter]:
    dictionary = current_dictionary(track)
    entries = Dictionary.load(dictionary.folder) if dictionary else None
    with Segmenter(track.lang, track.config.segmenter.for_segmenter(), entries) as segmenter:
        version = fingerprint(FORMAT_VERSION, segmenter.version, dictionary and dictionary.name)
        # Chinese is segmented faster than it could be looked up.
        yield TrackSegmenter(segmenter, version, track.paths.word_cache(version) if segmenter.slow else None)
