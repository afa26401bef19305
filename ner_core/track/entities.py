"""`entities`: a row for each mention that the champion finds in a domain."""

from collections import Counter
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.records import Record, Words
from ner_core.errors import EvertagError
from ner_core.model.tagger import Tagger, cores
from ner_core.track.health import steady_mention_rate
from ner_core.track.registry import Registry
from ner_core.track.sentences import sentences_table
from ner_core.track.shards import ID, ShardedTable, Stamp, outdated, version_of
from ner_core.track.track import Check, Outcome, Track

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
_FILES_AT_ONCE = 4  # any further cores share a file's sentences, so that memory stays bounded


def entities_table(track: Track, domain: str) -> ShardedTable:
    return ShardedTable(track.paths.entities(domain), SCHEMA)


def _mentions(sentences: pa.Table, tagger: Tagger, domain: str) -> pa.Table:
    records = [Record(text) for text in sentences["text"].to_pylist()]
    if tagger.featurizer.reads_words:
        for record, ends, pos in zip(
            records, *sentences.select(["word_ends", "pos"]).to_pydict().values(), strict=True
        ):
            record.words = Words(ends, pos)
    found = [(row, *span) for row, record in enumerate(tagger.stream(records)) for span in record.spans]
    if not found:
        return SCHEMA.empty_table()
    rows, starts, ends, labels, texts, scores = zip(*found, strict=True)
    owners = sentences.select([ID, "url", "published", "part", "start"]).take(pa.array(rows))
    shift = owners["start"].to_numpy()
    columns = {name: owners[name] for name in owners.column_names}
    columns |= {"start": shift + np.array(starts), "end": shift + np.array(ends), "text": texts, "label": labels}
    columns |= {"score": scores, "domain": [domain] * len(rows), "model_version": [tagger.version] * len(rows)}
    return pa.table(columns, schema=SCHEMA)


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

        files_at_once = min(cores(), _FILES_AT_ONCE)
        tagger = Tagger.load(registry.folder(champion), cores() // files_at_once) if changed else None
        sizes = []  # the characters and mentions of each file

        def tag(ids: list[str]) -> pa.Table:
            assert tagger
            rows = sentences.rows_of(ids)
            mentions = _mentions(rows, tagger, domain)
            sizes.append((pc.sum(pc.utf8_length(rows["text"])).as_py() or 0, len(mentions)))
            return mentions

        table.update(changed, found.keys() - wanted.keys(), tag, track.progress, files_at_once)
        batch = [sum(column) for column in zip(*sizes, strict=True)]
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
