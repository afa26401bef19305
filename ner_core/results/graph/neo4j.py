"""Nodes and edges as `neo4j-admin database import` reads them."""

from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.results.lines import Texts, bytes_of, csv_cells, csv_lines, joined
from ner_core.store.shards import ID

NODE_HEADER = (
    "id:ID", ":LABEL", "name", "type", "entity_id", "path", "first_year:int", "last_year:int",
    "domain", "document_id", "url", "published:date", "notes",
)  # fmt: skip
EDGE_HEADER = (":START_ID", ":END_ID", ":TYPE", "mentions:int", "origin", "score:float", "evidence")


def header_line(header: Sequence[str]) -> bytes:
    return f"{','.join(header)}\n".encode()


def _lines(header: Sequence[str], columns: Mapping[str, Texts | str]) -> pa.Buffer:
    """The importer takes no line ends within a cell, unless it is told to."""

    def cells(column: Texts | str) -> Texts | str:
        if isinstance(column, str):
            return column
        return csv_cells(pc.replace_substring_regex(column, "[\r\n]+", " ") if column.type == pa.string() else column)

    return bytes_of(csv_lines((cells(columns.get(name, "")) for name in header), "\n"))


def _entity(nodes: Texts) -> Texts:
    return joined("entity:", nodes)


def _page(kind: str, domain: str, rows: pa.Table) -> Texts:
    return joined(f"{kind}:{domain}/", rows[ID])


def entity_nodes(totals: pa.Table) -> pa.Buffer:
    columns = {name: totals[name] for name in ("name", "entity_id", "path")}
    years = {f"{name}:int": totals[name] for name in ("first_year", "last_year")}
    return _lines(
        NODE_HEADER, {"id:ID": _entity(totals["node"]), ":LABEL": "Entity", "type": totals["label"]} | columns | years
    )


def parent_edges(totals: pa.Table) -> pa.Buffer:
    below = totals.filter(pc.is_valid(totals["parent"]))
    return _lines(
        EDGE_HEADER, {":START_ID": _entity(below["node"]), ":END_ID": _entity(below["parent"]), ":TYPE": "WITHIN"}
    )


def page_nodes(domain: str, documents: pa.Table, objects: pa.Table | None) -> Iterator[pa.Buffer]:
    """`objects` has the name and the notes of each document's object."""
    shared = {"domain": pa.repeat(domain, len(documents)), "document_id": documents[ID], "url": documents["url"]}
    own = {"id:ID": _page("document", domain, documents), ":LABEL": "Document", "name": documents["title"]}
    yield _lines(NODE_HEADER, shared | own | {"published:date": documents["published"]})
    if objects is not None:
        own = {"id:ID": _page("object", domain, documents), ":LABEL": "Object"}
        yield _lines(NODE_HEADER, shared | own | {"name": objects["name"], "notes": objects["notes"]})


def mention_edges(domain: str, mentions: pa.Table) -> pa.Buffer:
    """One for each document and entity, with the first sentence that names it."""
    counted = mentions.filter(pc.is_null(mentions["apart"]))
    pairs = counted.group_by([ID, "node"], use_threads=False).aggregate([([], "count_all"), ("sentence", "first")])
    ends = {":START_ID": _page("document", domain, pairs), ":END_ID": _entity(pairs["node"]), ":TYPE": "MENTIONS"}
    return _lines(EDGE_HEADER, ends | {"mentions:int": pairs["count_all"], "evidence": pairs["sentence_first"]})


def object_edges(domain: str, documents: pa.Table, cells: pa.Table) -> Iterator[pa.Buffer]:
    ends = {":START_ID": _page("document", domain, documents), ":END_ID": _page("object", domain, documents)}
    yield _lines(EDGE_HEADER, ends | {":TYPE": "DESCRIBES"})
    facts = cells.filter(pc.is_valid(cells["node"]))
    ends = {":START_ID": _page("object", domain, facts), ":END_ID": _entity(facts["node"])}
    about = {"origin": facts["origin"], "score:float": facts["score"], "evidence": facts["evidence"]}
    yield _lines(EDGE_HEADER, ends | {":TYPE": pc.utf8_upper(facts["column"])} | about)
