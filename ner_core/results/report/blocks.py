"""The sentences, mentions and objects that the page holds, as one compressed block for each shard."""

import base64
import gzip
from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.hashing import Array
from ner_core.results.arrays import as_array, codes_of, looked_up, number_for, run_starts
from ner_core.results.counts import APART
from ner_core.results.pieces import PieceCache
from ner_core.results.shards import Shard, read_or_empty
from ner_core.results.tables import CELLS, MENTIONS
from ner_core.store.parquet import read_table
from ner_core.store.shards import ID

LIMIT = 30_000_000  # in bytes before compression, of which a page keeps about half
_PER_ROW = 20  # bytes for the numbers of a document, a mention or a cell
# Past the limit, documents are held by rank: the newest week first, and within a week, or with no date, by lot.
_LOTS, _UNDATED_WEEK = 64, -(10**6)


class Held(NamedTuple):
    blocks: list[str]
    documents: int
    mentions: int
    all_documents: int
    all_mentions: int
    last_week: date | None  # past the limit, the week that is held only in part; None if that is the undated


class _Content(NamedTuple):
    documents: pa.Table
    mentions: pa.Table
    cells: pa.Table

    @classmethod
    def of(cls, shard: Shard) -> _Content:
        documents = read_table(shard.documents, [ID, "url", "published", "title"])
        cells = read_table(shard.cells) if shard.has_objects else CELLS.empty_table()
        return cls(documents, read_or_empty(shard.mentions, MENTIONS), cells)

    def only(self, documents: Array) -> _Content:
        ids = as_array(self.documents[ID].filter(documents))
        return _Content(*(table.filter(pc.is_in(table[ID], ids)) for table in self))

    def owners(self, rows: pa.Table) -> Array:
        return pc.index_in(rows[ID], as_array(self.documents[ID])).to_numpy()

    def opens_sentence(self) -> Array:
        places = (codes_of(self.mentions[name]) for name in (ID, "part", "sentence_start", "sentence"))
        return run_starts(*places)

    def ranks(self) -> Array:
        days = pc.fill_null(self.documents["published"].cast(pa.int32()), 7 * _UNDATED_WEEK).to_numpy()
        lots = [number_for(id) % _LOTS for id in self.documents[ID].to_pylist()]
        return (days + 3) // 7 * _LOTS + np.array(lots, np.int32)


def _bytes_in(table: pa.Table, *names: str) -> Array:
    return np.sum([pc.fill_null(pc.binary_length(table[name]), 0).to_numpy() for name in names], axis=0)


def _weights(shard: Shard) -> pa.Table:
    """For each document: its rank, the bytes that holding it takes, and its mentions."""
    content = _Content.of(shard)
    documents, mentions, cells = content = content.only(np.ones(len(content.documents), bool))
    size, of_mentions = len(documents), content.owners(mentions)
    weights = _bytes_in(documents, ID, "url", "title") + float(_PER_ROW)
    weights += np.bincount(of_mentions, _bytes_in(mentions, "sentence") * content.opens_sentence() + _PER_ROW, size)
    weights += np.bincount(content.owners(cells), _bytes_in(cells, "value", "evidence") + _PER_ROW, size)
    return pa.table({"rank": content.ranks(), "bytes": weights, "mentions": np.bincount(of_mentions, minlength=size)})


def _block(shard: Shard, lowest_rank: int, totals: pa.Table) -> bytes:
    """Tables as columns, which point into each other by row."""
    content = _Content.of(shard)
    documents, mentions, cells = content = content.only(content.ranks() >= lowest_rank)
    opens = content.opens_sentence()
    nodes = pc.unique(pa.chunked_array([*mentions["node"].chunks, *cells["node"].chunks], pa.int64())).drop_null()
    entities = looked_up(nodes, totals, "node")
    tables = {
        "documents": {
            "id": documents[ID],
            "url": documents["url"],
            "title": documents["title"],
            "day": documents["published"],
        },
        "entities": {name: entities[name] for name in ("node", "name", "label", "path", "parent")}
        | {"linked": pc.is_valid(entities["entity_id"])},
        "sentences": {
            "document": pa.array(content.owners(mentions)[opens]),
            "text": mentions["sentence"].filter(opens),
        },
        "mentions": {
            "sentence": pa.array(np.cumsum(opens) - 1),
            "start": pc.subtract(mentions["start"], mentions["sentence_start"]),
            "end": pc.subtract(mentions["end"], mentions["sentence_start"]),
            "entity": pc.index_in(mentions["node"], nodes),
            "labelled": mentions["labelled"],
            "apart": pc.index_in(mentions["apart"], pa.array(APART, pa.string())),
        },
        "cells": {"document": pa.array(content.owners(cells)), "entity": pc.index_in(cells["node"], nodes)}
        | {name: cells[name] for name in ("column", "value", "origin", "score", "evidence")},
    }
    block = {name: {key: column.to_pylist() for key, column in table.items()} for name, table in tables.items()}
    whole = orjson.dumps({"domain": shard.domain, "objects": shard.has_objects} | block)
    return base64.b64encode(gzip.compress(whole, 5, mtime=0))


def held_blocks(shards: Sequence[Shard], totals: pa.Table, pieces: PieceCache, limit: int = LIMIT) -> Held:
    weighed = [pieces.table(f"{one.name}.weights", one.results_state, partial(_weights, one)) for one in shards]
    if not weighed:
        return Held([], 0, 0, 0, 0, None)
    ranks, weights, mentions = (column.to_numpy() for column in pa.concat_tables(weighed).columns)
    distinct, places = np.unique(ranks, return_inverse=True)
    too_many = np.cumsum(np.bincount(places, weights)[::-1])[::-1] > limit  # with each rank and all above it
    lowest = int(distinct[too_many].max() + 1 if too_many.any() else distinct[0])

    blocks = []
    for shard, own in zip(shards, weighed, strict=True):
        if count := int((own["rank"].to_numpy() >= lowest).sum()):
            made = pieces.text(
                f"{shard.name}.block", (shard.results_state, count), partial(_block, shard, lowest, totals)
            )
            blocks.append(made.read_text("ascii"))
    week = (lowest - 1) // _LOTS
    last_week = date(1970, 1, 1) + timedelta(7 * week - 3) if too_many.any() and week > _UNDATED_WEEK else None
    held = ranks >= lowest
    return Held(blocks, int(held.sum()), int(mentions[held].sum()), len(ranks), int(mentions.sum()), last_week)
