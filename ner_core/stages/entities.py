"""`entities`: a row for each mention that the champion finds in a domain."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.records import Lang, Words
from ner_core.errors import EvertagError
from ner_core.stages.health import steady_mention_rate
from ner_core.stages.sentences import sentences_table
from ner_core.stages.track import Check, Outcome, Track
from ner_core.store.registry import Registry
from ner_core.store.shards import ID, ShardedTable, Stamp, outdated, version_of
from ner_core.tagging.tagger import Mentions, Tagger
from ner_core.tagging.windows import Passage, chunks_of

SCHEMA = pa.schema(
    {
        ID: pa.string(),
        "url": pa.string(),
        "published": pa.date32(),
        "domain": pa.string(),
        "part": pa.string(),  # the document's column that the offsets count in: title or text
        "start": pa.int32(),
        "end": pa.int32(),
        "text": pa.string(),
        "label": pa.string(),
        "score": pa.float32(),
        "model_version": pa.string(),
    }
)
_BATCHES_KEPT = 30


def entities_table(track: Track, domain: str) -> ShardedTable:
    return ShardedTable(track.paths.entities(domain), SCHEMA)


def _chunks(sentences: pa.Table, lang: Lang) -> list[pa.Table]:
    """At least one, so that a file with no sentences is answered for too."""
    chunks = chunks_of(range(len(sentences)), lang, sentences["text"].to_pylist().__getitem__)
    return [sentences.slice(rows[0], len(rows)) for rows in chunks] or [sentences]


def _passage(sentences: pa.Table, with_words: bool) -> Passage:
    words = map(Words, *sentences.select(["word_ends", "pos"]).to_pydict().values()) if with_words else ()
    return Passage(sentences["text"].to_pylist(), list(words))


def _rows(sentences: pa.Table, found: Mentions, domain: str, version: str) -> pa.Table:
    owners = sentences.select([ID, "url", "published", "part", "start"]).take(pa.array(found.owners, pa.int64()))
    starts, ends = owners["start"].to_numpy() + np.array([found.starts, found.ends], np.int32)
    columns = {name: owners[name] for name in owners.column_names}
    columns |= {"start": starts, "end": ends, "text": found.texts, "label": found.labels, "score": found.scores}
    columns |= {"domain": pa.repeat(domain, len(owners)), "model_version": pa.repeat(version, len(owners))}
    return pa.table(columns, schema=SCHEMA)


def _mentions(files: Iterable[pa.Table], tagger: Tagger, domain: str) -> Iterator[pa.Table]:
    """A table for each file of sentences. All files are one stream, so that no core waits for the end of one."""
    chunks = ((number, chunk) for number, file in enumerate(files) for chunk in _chunks(file, tagger.lang))
    found = tagger.find(chunks, lambda numbered: _passage(numbered[1], tagger.featurizer.reads_words))
    for _, of_file in groupby(found, lambda pair: pair[0][0]):
        yield pa.concat_tables(_rows(chunk, mentions, domain, tagger.version) for (_, chunk), mentions in of_file)


def _newest_first(sentences: ShardedTable, ids: list[str]) -> list[str]:
    dated = sentences.read([ID, "published"]).group_by(ID).aggregate([("published", "max")]).to_pydict()
    published = dict(zip(dated[ID], dated["published_max"], strict=True))
    return sorted(ids, key=lambda id: (published.get(id) or date.min, id), reverse=True)


def update_entities(track: Track, domain: str, retag_limit: int | None = None) -> Outcome:
    """Tag new and changed documents, and up to `retag_limit` of those that an earlier champion tagged."""
    table, sentences, registry = entities_table(track, domain), sentences_table(track, domain), Registry(track.paths)
    with track.lock("sentences", domain), track.lock("entities", domain):
        if (champion := registry.champion) is None:
            raise EvertagError("There is no champion yet. Materialise `champion` first.")
        found = table.stamps()
        wanted = {id: Stamp(stamp.content, champion) for id, stamp in sentences.stamps().items()}
        changed = outdated(found, wanted)
        retagged = [id for id, stamp in changed.items() if id in found and found[id].content == stamp.content]
        put_off = []
        if retag_limit is not None and len(retagged) > retag_limit:
            put_off = _newest_first(sentences, retagged)[retag_limit:]
        for id in put_off:
            del changed[id]
            wanted[id] = found[id]

        batch = [0, 0]  # the characters read, and the mentions found

        def read(ids: list[str]) -> pa.Table:
            rows = sentences.rows_of(ids)
            batch[0] += pc.sum(pc.utf8_length(rows["text"])).as_py() or 0
            return rows

        def tag(groups: list[list[str]]) -> Iterator[pa.Table]:
            for rows in _mentions(map(read, groups), Tagger.load(registry.folder(champion)), domain):
                batch[1] += len(rows)
                yield rows

        table.update(changed, found.keys() - wanted.keys(), tag, track.progress)
        batches = [*track.recall("entities", domain).get("batches", []), *([batch] if changed else [])]
        track.remember("entities", domain, batches=batches[-_BATCHES_KEPT:])
        labels = Counter(
            {n["values"]: n["counts"] for n in pc.value_counts(table.read(["label"])["label"]).to_pylist()}
        )
        preview = next(filter(len, table.parts([ID, "text", "label", "score"])), SCHEMA.empty_table())[:10]

    report = {
        "mentions": labels.total(),
        **{f"mentions/{label}": labels[label] for label in sorted(labels)},
        "documents_tagged": len(changed),
        "documents_to_retag": len(put_off),
        "model_version": champion,
        "preview": preview,
        "path": table.folder,
    }
    checks = {
        "steady_mention_rate": steady_mention_rate(batches),
        "tagged_by_champion": Check(not put_off, f"{len(put_off):,} documents still carry an earlier model's tags."),
    }
    return Outcome(
        version_of(wanted), f"{labels.total():,} mentions; {len(changed):,} documents tagged", report, checks
    )


def commonest_mentions(track: Track, per_label: int = 3) -> list[tuple[str, str, int]]:
    """Label, text and count, over all the track's domains."""
    rows = pa.concat_tables(entities_table(track, domain).read(["label", "text"]) for domain in track.domains)
    counts = rows.group_by(["label", "text"]).aggregate([([], "count_all")])
    counts = counts.sort_by([("count_all", "descending"), ("text", "ascending")])
    return [
        (label, row["text"], row["count_all"])
        for label in sorted(pc.unique(counts["label"]).to_pylist())
        for row in counts.filter(pc.field("label") == label)[:per_label].to_pylist()
    ]
