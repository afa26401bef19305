"""Small steps over Arrow tables that several parts of the results take."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.hashing import Array


def columns_of(table: pa.Table, *names: str) -> list[list[Any]]:
    return [table[name].to_pylist() for name in names]


def table_of(rows: Sequence[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def as_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def beside(*tables: pa.Table) -> pa.Table:
    """The columns of tables of one length. Of two with one name, the later stands in the place of the earlier."""
    return pa.table({name: table[name] for table in tables for name in table.column_names})


def looked_up(keys: pa.ChunkedArray, table: pa.Table, key: str) -> pa.Table:
    """The row of `table` for each key, or a row of nulls."""
    return table.take(pc.index_in(keys, table[key].combine_chunks()))


def run_starts(*keys: Array) -> Array:
    """Whether each row opens a run of rows that are the same in all the keys."""
    starts = np.ones(len(keys[0]), bool)
    starts[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return starts


def codes_of(column: pa.ChunkedArray) -> Array:
    """A small number for each distinct value."""
    return column.combine_chunks().dictionary_encode(null_encoding="encode").indices.to_numpy()


def number_for(*parts: str) -> int:
    """The same from night to night. It has 53 bits, so that JavaScript holds it exactly."""
    return int.from_bytes(hashlib.blake2b("\n".join(parts).encode(), digest_size=8).digest()) >> 11
