"""Parquet tables. Apart from `storage` because tagging must start without importing pyarrow."""

from collections.abc import Sequence
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from ner_core.corpus.records import Record, Span, Words
from ner_core.storage import FORMAT_VERSION, check_format, whole_file

_FORMAT_KEY = b"evertag.format"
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


def write_table(path: Path, table: pa.Table) -> None:
    with whole_file(path) as draft:
        pq.write_table(table.replace_schema_metadata({_FORMAT_KEY: str(FORMAT_VERSION)}), draft, compression="zstd")


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with pq.ParquetFile(path) as file:
        check_format(int((file.schema_arrow.metadata or {}).get(_FORMAT_KEY, 0)), path)
        return file.read(columns)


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
