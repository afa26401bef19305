"""`pool`: the sample of a domain's sentences that is learned from."""

from collections import Counter
from contextlib import nullcontext

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.hashing import Array
from ner_core.corpus.pool import FILTERS, eligible_keys, should_advance
from ner_core.stages.labels import current_labels, held_out_keys
from ner_core.stages.sentences import SCHEMA, sentences_table, word_columns
from ner_core.stages.track import Outcome, Track
from ner_core.stages.words import TrackSegmenter, open_segmenter
from ner_core.store.files import fingerprint
from ner_core.store.parquet import read_table, write_table
from ner_core.store.shards import ID, ShardedTable, version_of
from ner_core.store.versions import Version, Versions

POOL = "pool.parquet"
_COLUMNS = [ID, "text", "key", "word_ends", "pos", "filtered"]
_PASSED = pc.field("filtered").is_null()


def current_pools(track: Track) -> dict[str, Version]:
    """The domains that have a pool, in the order of the config."""
    found = {domain: Versions(track.paths.pool(domain)).current() for domain in track.domains}
    return {domain: version for domain, version in found.items() if version}


def leaking_pools(track: Track) -> list[str]:
    """The domains whose pool holds a sentence that has joined dev or test since the pool was made."""
    held_out = held_out_keys(current_labels(track))
    return [domain for domain, pool in current_pools(track).items() if np.isin(_keys_in(pool), held_out).any()]


def _keys_in(pool: Version) -> Array:
    return read_table(pool.folder / POOL, ["key"])["key"].to_numpy()


def _rows_with(sentences: ShardedTable, keys: Array) -> pa.Table:
    """One row for each key, in key order. Of several spellings, the same one is always taken."""
    wanted = _PASSED & pc.field("key").isin(pa.array(keys))
    parts = [SCHEMA.empty_table().select(_COLUMNS), *(part.filter(wanted) for part in sentences.parts(_COLUMNS))]
    rows = pa.concat_tables(parts).sort_by([(name, "ascending") for name in ("key", "text", ID)])
    return rows.take(np.unique(rows["key"].to_numpy(), return_index=True)[1])


def _sample(
    track: Track, sentences: ShardedTable, keys: Array, segmenter: TrackSegmenter | None, dropped: Counter[str]
) -> pa.Table:
    """The first sentences by key, up to the pool's size. With a segmenter, just those are segmented and filtered."""
    schema = pa.schema([SCHEMA.field(name) for name in _COLUMNS])
    parts, taken, room = [schema.empty_table()], 0, track.config.pool.size
    while room and taken < len(keys):
        rows = _rows_with(sentences, keys[taken : taken + room])
        taken += len(rows)
        if segmenter:
            track.progress(f"segmenting {len(rows):,} sentences")
            columns = {name: rows[name] for name in _COLUMNS}
            rows = pa.table(columns | word_columns(rows["text"].to_pylist(), track.lang, segmenter), schema=schema)
            dropped.update(rows["filtered"].drop_null().to_pylist())
        parts.append(rows.filter(_PASSED))
        room -= len(parts[-1])
    dropped["over_size"] = len(keys) - taken
    return pa.concat_tables(parts).drop_columns("filtered").combine_chunks()


def _refresh(track: Track, domain: str, segmenter: TrackSegmenter | None) -> Version:
    sentences, versions = sentences_table(track, domain), Versions(track.paths.pool(domain))
    settings, labels, stamps = track.config.pool, current_labels(track), sentences.stamps()
    tools = fingerprint(sorted({stamp.tool for stamp in stamps.values()}), segmenter and segmenter.version)
    made_from = fingerprint(version_of(stamps), labels.name, settings, tools)
    current = versions.current()
    if current and current.made_from == made_from:
        return current

    index = sentences.read(["key", "filtered"])
    eligible = eligible_keys(index.filter(_PASSED)["key"].to_numpy(), held_out_keys(labels))
    dropped = Counter(dict.fromkeys(FILTERS, 0))
    dropped.update(index["filtered"].drop_null().to_pylist())
    dropped.update(held_out=eligible.held_out, duplicate=eligible.duplicate)

    def report(size: int, waiting: int) -> dict[str, int | str]:
        counts = {f"dropped/{reason}": count for reason, count in dropped.items()}
        return {"sentences": size, "waiting": waiting, **counts, "segmenter": tools}

    if current and current.report["segmenter"] == tools:
        keys = _keys_in(current)
        if not should_advance(keys, eligible.keys, settings.size, settings.refresh):
            waiting = int((~np.isin(eligible.keys[: settings.size], keys)).sum())
            dropped["over_size"] = len(eligible.keys) - len(keys) - waiting
            return versions.point_to(Version(current.folder, made_from, report(len(keys), waiting)))
    rows = _sample(track, sentences, eligible.keys, segmenter, dropped)
    return versions.publish(made_from, report(len(rows), 0), lambda folder: write_table(folder / POOL, rows))


def update_pool(track: Track, domain: str, segment: bool = False) -> Outcome:
    """Advance the pool if enough is new. `segment` is for sentences that were stored without their words."""
    with (
        track.lock("sentences", domain),
        track.lock("pool", domain),
        open_segmenter(track) if segment else nullcontext() as segmenter,
    ):
        version = _refresh(track, domain, segmenter)
    drops = [f"{count:,} {name[8:]}" for name, count in version.report.items() if name.startswith("dropped/") and count]
    summary = f"{version.report['sentences']:,} sentences" + (f"; dropped {', '.join(drops)}" if drops else "")
    return Outcome(version.name, summary, version.report | {"path": version.folder / POOL})
