"""`sentences`: every sentence of a domain, with its words and parts of speech."""

from collections.abc import Sequence
from contextlib import nullcontext

import pyarrow as pa

from ner_core.corpus.pool import filter_reason
from ner_core.corpus.records import Lang, Words
from ner_core.corpus.splitting import sentence_bounds
from ner_core.corpus.units import text_keys
from ner_core.stages.documents import document_digests, documents_table
from ner_core.stages.track import Outcome, Track
from ner_core.stages.words import TrackSegmenter, open_segmenter
from ner_core.store.shards import ID, ShardedTable, Stamp, outdated, version_of

SCHEMA = pa.schema(
    {
        ID: pa.string(),
        "url": pa.string(),
        "published": pa.date32(),
        "part": pa.string(),  # the document's column that `start` counts in: title or text
        "start": pa.int32(),
        "text": pa.string(),
        "key": pa.uint64(),  # the same for every spelling of the text
        "word_ends": pa.list_(pa.int32()),
        "pos": pa.list_(pa.string()),
        "filtered": pa.string(),  # why it is not learned from
    }
)


def sentences_table(track: Track, domain: str) -> ShardedTable:
    return ShardedTable(track.paths.sentences(domain), SCHEMA)


def word_columns(texts: Sequence[str], lang: Lang, segmenter: TrackSegmenter | None) -> dict[str, list]:
    words: Sequence[Words | None] = segmenter.segment(texts) if segmenter else [None] * len(texts)
    return {
        "word_ends": [found and found.ends for found in words],
        "pos": [found and found.pos for found in words],
        "filtered": [filter_reason(text, lang, found) for text, found in zip(texts, words, strict=True)],
    }


def _split(documents: pa.Table, lang: Lang, segmenter: TrackSegmenter | None) -> pa.Table:
    owners, parts, starts, texts = [], [], [], []
    for row, document in enumerate(documents.select(["title", "text"]).to_pylist()):
        title, text = document["title"].strip(), document["text"]
        # A title that the text opens with would count each of its mentions twice.
        for part in ("text",) if text.lstrip().partition("\n")[0].strip() == title else ("title", "text"):
            for start, end in sentence_bounds(document[part], lang):
                owners.append(row)
                parts.append(part)
                starts.append(start)
                texts.append(document[part][start:end])
    of_documents = documents.select([ID, "url", "published"]).take(pa.array(owners, pa.int64()))
    columns = {name: of_documents[name] for name in of_documents.column_names}
    columns |= {"part": parts, "start": starts, "text": texts, "key": text_keys(texts, lang)}
    return pa.table(columns | word_columns(texts, lang, segmenter), schema=SCHEMA)


def update_sentences(track: Track, domain: str, segment: bool = True) -> Outcome:
    """Split and segment the documents that are new. With `segment` off, words are left for the pool to fill in."""
    table, documents = sentences_table(track, domain), documents_table(track, domain)
    with (
        track.lock("documents", domain),
        track.lock("sentences", domain),
        open_segmenter(track) if segment else nullcontext() as segmenter,
    ):
        tool = segmenter.version if segmenter else track.lang
        found = table.stamps()
        wanted = {id: Stamp(digest, tool) for id, digest in document_digests(track, domain).items()}
        changed = outdated(found, wanted)
        table.update(
            changed,
            found.keys() - wanted.keys(),
            lambda groups: (_split(documents.rows_of(ids), track.lang, segmenter) for ids in groups),
            track.progress,
        )
        count = len(table.read(["start"]))
        preview = next(table.parts([ID, "part", "start", "text"]), SCHEMA.empty_table())[:5]
    report = {
        "sentences": count,
        "documents_split": len(changed),
        "sentences_segmented": segmenter.segmented if segmenter else 0,
        "preview": preview,
        "path": table.folder,
    }
    return Outcome(version_of(wanted), f"{count:,} sentences; {len(changed):,} documents split", report)
