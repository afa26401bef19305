"""The graph's files, put together from a piece for each shard."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.results.arrays import looked_up
from ner_core.results.graph import cidoc, neo4j
from ner_core.results.lines import joined, write_parts
from ner_core.results.objects.columns import Column
from ner_core.results.pieces import PieceCache
from ner_core.results.shards import Shard, read_or_empty
from ner_core.results.tables import MENTIONS
from ner_core.store.files import remove
from ner_core.store.parquet import read_table
from ner_core.store.shards import ID


def _described(documents: pa.Table, cells: pa.Table, columns: Sequence[Column]) -> pa.Table:
    """Each object's name, or else its page's title; and as notes, its cells that are no entities."""

    def values(column: Column) -> pa.ChunkedArray:
        return looked_up(documents[ID], cells.filter(pc.field("column") == column.name), ID)["value"]

    name = pc.coalesce(*(values(column) for column in columns if column.role == "name"), documents["title"])
    notes = pa.nulls(len(documents), pa.string())
    for note in (joined(f"{column.name}: ", values(column)) for column in columns if not column.label):
        notes = pc.coalesce(joined(notes, "; ", note), notes, note)
    return pa.table({"name": name, "notes": notes})


def _texts(shard: Shard, columns: Sequence[Column]) -> dict[str, bytes]:
    """The shard's part of each file."""
    documents, domain = read_table(shard.documents, [ID, "url", "published", "title"]), shard.domain
    present = pc.field(ID).isin(documents[ID].combine_chunks())  # a domain whose tagging failed may name others
    cells = read_table(shard.cells).filter(present) if shard.has_objects else None
    described = None if cells is None else _described(documents, cells, columns)
    edges = [neo4j.mention_edges(domain, read_or_empty(shard.mentions, MENTIONS).filter(present))]
    texts = {"nodes": b"".join(neo4j.page_nodes(domain, documents, described))}
    if cells is not None:
        edges += neo4j.object_edges(domain, documents, cells)
        texts["objects"] = b"".join(cidoc.objects(domain, documents, described, cells, columns))
    return texts | {"edges": b"".join(edges)}


def write_graph(
    folder: Path, track: str, shards: Sequence[Shard], totals: pa.Table, columns: Sequence[Column], pieces: PieceCache
) -> list[Path]:
    parts: dict[str, list[Path]] = {"nodes": [], "edges": [], "objects": []}
    for shard in shards:
        texts = cache(partial(_texts, shard, columns))
        for kind in ("nodes", "edges", *(["objects"] if shard.has_objects else ())):
            parts[kind].append(pieces.text(f"{shard.name}.{kind}", shard.results_state, lambda: texts()[kind]))  # noqa: B023

    nodes, edges, turtle = folder / "nodes.csv", folder / "edges.csv", folder / "objects.ttl"
    write_parts(nodes, [neo4j.header_line(neo4j.NODE_HEADER), neo4j.entity_nodes(totals), *parts["nodes"]])
    write_parts(edges, [neo4j.header_line(neo4j.EDGE_HEADER), neo4j.parent_edges(totals), *parts["edges"]])
    if not columns:
        remove(turtle)
        return [nodes, edges]
    write_parts(turtle, [cidoc.opening(track, columns), *cidoc.entities(totals, columns), *parts["objects"]])
    return [nodes, edges, turtle]
