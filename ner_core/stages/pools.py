"""`pool`: the sample of a domain's sentences that is learned from."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from ner_core.corpus.domain_tables import SENTENCES
from ner_core.corpus.hashing import Array
from ner_core.corpus.pool import FILTERS, eligible_keys, filter_reason, should_advance
from ner_core.corpus.record_tables import RECORD_SCHEMA
from ner_core.stages.labels import LabelsResult
from ner_core.stages.result import Result, StoredPath
from ner_core.stages.stage import Work, stage
from ner_core.stages.track import Track
from ner_core.stages.words import open_segmenter, segmenter_version
from ner_core.store.parquet import read_table, write_table
from ner_core.store.shards import ID, ShardedTable
from ner_core.store.versions import Versions

POOL = "pool.parquet"
_COLUMNS = [ID, "text", "key"]
_PASSED = pc.field("filtered").is_null()


class PoolResult(Result):
    path: StoredPath
    sentences: int
    waiting: int  # new sentences, too few yet to be worth training on
    sentences_segmented: int
    dropped: dict[str, int]
    refused: dict[int, str] = Field(repr=False)  # the keys that were filtered by their words, and why

    @property
    def file(self) -> Path:
        return self.path / POOL


def pool_sample(track: Track, size: int) -> list[str]:
    """About `size` sentences, in equal shares from the domains' present pools. A pool's order is a random one."""
    folders = [folder for domain in track.domains if (folder := Versions(track.paths.pool(domain)).current())]
    share = -(-size // max(len(folders), 1))
    return [text for folder in folders for text in read_table(folder / POOL, ["text"])["text"][:share].to_pylist()]


def _rows_with(sentences: ShardedTable, keys: Array) -> pa.Table:
    """One row for each key, in key order. Of several spellings, the same one is always taken."""
    wanted = _PASSED & pc.field("key").isin(pa.array(keys))
    parts = (part.filter(wanted).select(_COLUMNS) for part in sentences.parts([*_COLUMNS, "filtered"]))
    rows = pa.concat_tables([SENTENCES.empty_table().select(_COLUMNS), *parts])
    rows = rows.sort_by([(name, "ascending") for name in ("key", "text", ID)])
    return rows.take(np.unique(rows["key"].to_numpy(), return_index=True)[1])


def _segmented_sample(work: Work, sentences: ShardedTable, keys: Array) -> tuple[pa.Table, dict[int, str], int]:
    """The first sentences whose words pass too, those that were refused, and how many had not been segmented before."""
    parts, refused, taken, room = list[pa.Table](), dict[int, str](), 0, work.track.config.pool.size
    with open_segmenter(work.track) as segmenter:
        while not parts or (room and taken < len(keys)):
            rows = _rows_with(sentences, keys[taken : taken + room])
            taken, texts = taken + len(rows), rows["text"].to_pylist()
            work.progress(f"segmenting {len(rows):,} sentences")
            words = segmenter.segment(texts)
            for place, name in enumerate(("word_ends", "pos")):
                field = RECORD_SCHEMA.field(name)
                rows = rows.append_column(field, pa.array([own[place] for own in words], field.type))
            reasons = [filter_reason(text, work.track.lang, own) for text, own in zip(texts, words, strict=True)]
            refused |= {key: why for key, why in zip(rows["key"].to_pylist(), reasons, strict=True) if why}
            parts.append(rows.filter(pa.array([not why for why in reasons], pa.bool_())))
            room -= len(parts[-1])
    return pa.concat_tables(parts), refused, segmenter.segmented


def _apart_from(keys: Array, refused: dict[int, str]) -> Array:
    return keys[~np.isin(keys, np.fromiter(refused, np.uint64))]


@stage(
    "gather",
    code=1,
    needs=["sentences", "labels"],
    partitions="domain",
    settings=lambda track: (track.config.pool, segmenter_version(track)),
)
def pool(work: Work) -> PoolResult:
    """The sentences that are learned from: filtered, distinct, free of dev and test text, and capped."""
    track, settings = work.track, work.track.config.pool
    sentences = track.tables(work.domain).sentences
    index = sentences.read(["key", "filtered"])
    eligible = eligible_keys(index.filter(_PASSED)["key"].to_numpy(), work.need(LabelsResult).held_out_keys())

    kept, segmented = work.standing(PoolResult), 0
    keys = read_table(kept.file, ["key"])["key"].to_numpy() if kept else eligible.keys
    if kept and not should_advance(keys, _apart_from(eligible.keys, kept.refused), settings.size, settings.refresh):
        folder, refused = kept.path, kept.refused
    else:
        if track.config.learning_recipe.segmented:
            rows, refused, segmented = _segmented_sample(work, sentences, eligible.keys)
        else:
            rows, refused = _rows_with(sentences, eligible.keys[: settings.size]), {}
        versions, keys = Versions(track.paths.pool(work.domain)), rows["key"].to_numpy()
        folder = versions.publish(lambda draft: write_table(draft / POOL, rows.combine_chunks()))

    usable = _apart_from(eligible.keys, refused)
    waiting = int((~np.isin(usable[: settings.size], keys)).sum())
    dropped = Counter(dict.fromkeys(FILTERS, 0))
    dropped.update({one["values"]: one["counts"] for one in index["filtered"].drop_null().value_counts().to_pylist()})
    dropped.update(refused.values())
    dropped.update(
        held_out=eligible.held_out, duplicate=eligible.duplicate, over_size=len(usable) - len(keys) - waiting
    )
    drops = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items() if count)
    return PoolResult(
        version=folder.name,
        summary=f"{len(keys):,} sentences" + (f"; dropped {drops}" if drops else ""),
        path=folder,
        sentences=len(keys),
        waiting=waiting,
        sentences_segmented=segmented,
        dropped=dropped,
        refused=refused,
    )
