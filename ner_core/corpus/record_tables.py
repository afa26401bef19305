"""Records as Parquet tables."""

from collections.abc import Sequence
from pathlib import Path

import orjson
import pyarrow as pa

from ner_core.corpus.records import Record, Span, Words
from ner_core.store.parquet import read_table, write_table

_SPAN = pa.struct({"start": pa.int32(), "end": pa.int32(), "label": pa.string(), "score": pa.float32()})
RECORD_SCHEMA = pa.schema(
    {
        "text": pa.string(),
        "spans": pa.list_(_SPAN),
        "extra": pa.string(),
        "word_ends": pa.list_(pa.int32()),
        "pos": pa.list_(pa.string()),
    }
)


def write_records(path: Path, records: Sequence[Record]) -> None:
    columns = {
        "text": [record.text for record in records],
        "spans": [[(*span[:3], span.score) for span in record.spans] for record in records],
        "extra": [orjson.dumps(dict(record.extra)).decode() if record.extra else None for record in records],
        "word_ends": [record.words.ends if record.words else None for record in records],
        "pos": [record.words.pos if record.words else None for record in records],
    }
    write_table(path, pa.table(columns, schema=RECORD_SCHEMA))


def read_records(path: Path) -> list[Record]:
    """The records of any table with a `text` column; the other columns of `RECORD_SCHEMA` are optional."""
    table = read_table(path)
    absent = [None] * len(table)
    columns = [table[name].to_pylist() if name in table.column_names else absent for name in RECORD_SCHEMA.names]
    return [
        Record(
            text,
            [Span(s["start"], s["end"], s["label"], text[s["start"] : s["end"]], s.get("score")) for s in spans or ()],
            orjson.loads(extra) if extra else {},
            None if ends is None else Words(ends, pos),
        )
        for text, spans, extra, ends, pos in zip(*columns, strict=True)
    ]
