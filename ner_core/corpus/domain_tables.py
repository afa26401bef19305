"""The tables that each domain has, from its documents to the mentions in them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.hashing import Array
from ner_core.store.paths import TrackPaths
from ner_core.store.shards import ID, ShardedTable

_ABOUT_DOCUMENT = {ID: pa.string(), "url": pa.string(), "published": pa.date32()}
DOCUMENTS = pa.schema(
    {
        **_ABOUT_DOCUMENT,
        "title": pa.string(),
        "text": pa.string(),
        "fields": pa.map_(pa.string(), pa.string()),
        "characters": pa.int64(),
        "digest": pa.string(),
    }
)
SENTENCES = pa.schema(
    {
        **_ABOUT_DOCUMENT,
        "part": pa.string(),  # the document's column that `start` counts in: title or text
        "start": pa.int32(),
        "text": pa.string(),
        "key": pa.uint64(),  # the same for every spelling of the text
        "filtered": pa.string(),  # why it is not learned from
    }
)
ENTITIES = pa.schema(
    {
        **_ABOUT_DOCUMENT,
        "domain": pa.string(),
        "part": pa.string(),
        "start": pa.int32(),
        "end": pa.int32(),
        "text": pa.string(),
        "label": pa.string(),
        "score": pa.float32(),
        "model_version": pa.string(),
    }
)


def sentence_rows(mentions: pa.Table, sentences: pa.Table) -> Array:
    """The row of the sentence that each mention starts in. Both tables must be of the same texts."""
    documents = pc.unique(sentences[ID])

    def positions(rows: pa.Table) -> Array:
        document = pc.index_in(rows[ID], documents).to_numpy().astype(np.int64)
        part = 2 * document + pc.equal(rows["part"], "text").to_numpy()
        return (part << 32) + rows["start"].to_numpy()

    starts = positions(sentences)
    order = starts.argsort()
    return order[starts[order].searchsorted(positions(mentions), "right") - 1]


class DomainTables(NamedTuple):
    documents: ShardedTable
    sentences: ShardedTable
    entities: ShardedTable

    @classmethod
    def of(cls, paths: TrackPaths, domain: str) -> DomainTables:
        return cls(
            ShardedTable(paths.documents(domain), DOCUMENTS, content_column="digest"),
            ShardedTable(paths.sentences(domain), SENTENCES),
            ShardedTable(paths.entities(domain), ENTITIES),
        )
