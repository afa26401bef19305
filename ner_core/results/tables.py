"""The tables of the whole corpus, put together from each shard's linked mentions and proposed cells."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.results import counts
from ner_core.results.arrays import beside, columns_of
from ner_core.results.labelled import LABELLED
from ner_core.results.linking.linkers import LINK, Linkers
from ner_core.results.names import Rule
from ner_core.results.objects import proposals
from ner_core.results.objects.choice import Learned, chosen, examples_in, learn
from ner_core.results.objects.columns import Column
from ner_core.results.objects.table import object_rows
from ner_core.results.pieces import PieceCache, state_of
from ner_core.results.settling import RULED, Settled, Summary, of_entities, settle, summary_of
from ner_core.results.shards import Shard, read_or_empty
from ner_core.results.spreadsheet import spreadsheet_lines
from ner_core.store.parquet import read_table
from ner_core.store.shards import ID

# The columns of results/mentions that the graph and the report read, and those of a shard's cells.
_ENTITY = [LINK.field(name) for name in ("name", "entity_id", "path", "node")]
MENTIONS = pa.schema(
    [
        *{ID: pa.string(), "part": pa.string(), "start": pa.int32(), "end": pa.int32(), "label": pa.string()}.items(),
        LABELLED,
        *_ENTITY,
        *{"apart": pa.string(), "sentence": pa.string(), "sentence_start": pa.int32()}.items(),
    ]
)
CELLS = pa.schema([*proposals.CELL, ("score", pa.float64()), *_ENTITY])
_WORKING = {*LINK.names, "sentence_key", "credit"}
_LINE = ""  # the column of an object's line in the CSV file, which no user's column can be named


class ResultSheet(NamedTuple):
    table: pa.Table
    lines: pa.ChunkedArray | None = None  # as `spreadsheet_lines` would make them


class Tables(NamedTuple):
    sheets: dict[str, ResultSheet]
    mention_files: list[Path]
    unused_rules: list[Rule]
    examples: int


def _proposed(shard: Shard) -> pa.Table:
    return read_or_empty(shard.proposals, proposals.SCHEMA)


def _kept_summary(pieces: PieceCache, name: str, made_from: object, rows: Callable[[], pa.Table]) -> Summary:
    summary = cache(lambda: summary_of(rows()))

    def kept(part: str) -> pa.Table:
        return pieces.table(f"{name}.{part}", made_from, lambda: getattr(summary(), part))

    return Summary(*map(kept, Summary._fields))


def _mention_rows(shard: Shard, settled: Settled) -> pa.Table:
    rows = of_entities(read_table(shard.links))
    own = rows.select([name for name in rows.column_names if name not in _WORKING])
    apart = pa.table({"apart": pa.array(counts.APART, pa.string()).take(settled.apart)})
    quoted = ["sentence", "sentence_start"]
    return beside(own.drop_columns(quoted), settled.entities(), apart, own.select(quoted))


def _cell_rows(cells: pa.Table, settled: Settled) -> pa.Table:
    typed = beside(of_entities(cells), settled.entities()).select(CELLS.names)
    untyped = cells.filter(pc.is_null(cells["label"])).select([*proposals.CELL.names, "score"])
    return pa.concat_tables([typed, untyped], promote_options="default")


def _object_rows(
    documents: pa.Table, cells: pa.Table, domain: str, columns: Sequence[Column], linkers: Linkers
) -> pa.Table:
    rows = object_rows(documents, cells, domain, columns, linkers.by_label)
    return rows.append_column(_LINE, spreadsheet_lines(rows))


def _objects(shards: Sequence[Shard], columns: Sequence[Column], linkers: Linkers, pieces: PieceCache) -> ResultSheet:
    def rows(shard: Shard) -> pa.Table:
        documents = read_table(shard.documents, [ID, "url"])
        return _object_rows(documents, read_table(shard.cells), shard.domain, columns, linkers)

    nothing = pa.schema({ID: pa.string(), "url": pa.string()}).empty_table()
    parts = [_object_rows(nothing, CELLS.empty_table(), "", columns, linkers)]
    for shard in shards:
        made_from = state_of(shard.documents), state_of(shard.cells)
        parts.append(pieces.table(f"{shard.name}.objects", made_from, partial(rows, shard)))
    table = pa.concat_tables(parts)
    table = table.take(pc.sort_indices(table, [("domain", "ascending"), (ID, "ascending")]))
    return ResultSheet(table.drop_columns(_LINE), table[_LINE])


def _learned(shards: Sequence[Shard], pieces: PieceCache) -> Learned:
    def examples(shard: Shard) -> pa.Table:
        return examples_in(_proposed(shard))

    return learn(
        pieces.table(f"{shard.name}.examples", state_of(shard.proposals), partial(examples, shard)) for shard in shards
    )


def make_tables(shards: Sequence[Shard], linkers: Linkers, columns: Sequence[Column], pieces: PieceCache) -> Tables:
    """Also writes each shard's `mentions` and `cells`, if they have changed."""
    tagged = [shard for shard in shards if shard.links.exists()]
    described = [shard for shard in shards if shard.has_objects]
    learned = _learned(described, pieces)
    learned_version = learned.version

    def cells(shard: Shard) -> pa.Table:
        return chosen(_proposed(shard), learned)

    of_mentions = [
        _kept_summary(pieces, f"{shard.name}.mentions", state_of(shard.links), partial(read_table, shard.links))
        for shard in tagged
    ]
    of_cells = [
        _kept_summary(
            pieces, f"{shard.name}.cells", (state_of(shard.proposals), learned_version), partial(cells, shard)
        )
        for shard in described
    ]
    domains = list(dict.fromkeys(shard.domain for shard in shards))
    corpus = settle(of_mentions, [domains.index(shard.domain) for shard in tagged], of_cells, linkers)

    for shard, settled in zip(tagged, corpus.of_mentions, strict=True):
        pieces.parquet(shard.mentions, (state_of(shard.links), settled.version), partial(_mention_rows, shard, settled))
    for shard, settled in zip(described, corpus.of_cells, strict=True):
        made_from = state_of(shard.proposals), learned_version, settled.version
        pieces.parquet(shard.cells, made_from, lambda: _cell_rows(cells(shard), settled))  # noqa: B023

    counted = corpus.entities, counts.in_order(corpus.entities), corpus.mentions
    sheets = {
        "counts": ResultSheet(counts.counts_table(*counted, pa.array(domains, pa.string()))),
        "totals": ResultSheet(counts.totals_table(*counted, corpus.cells)),
        "weeks": ResultSheet(counts.weeks_table(*counted, pa.array(domains, pa.string()))),
    }
    if columns:
        sheets["objects"] = _objects(described, columns, linkers, pieces)
    ruled = pa.concat_tables([RULED.empty_table(), *(summary.ruled for summary in (*of_mentions, *of_cells))])
    texts, labels = columns_of(ruled.group_by(RULED.names).aggregate([]), *RULED.names)
    unused = linkers.names.unused(texts, [label or "" for label in labels])
    return Tables(sheets, [shard.mentions for shard in tagged], unused, learned.examples)
