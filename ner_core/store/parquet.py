"""Parquet tables. Apart from `files` because tagging must start without importing pyarrow."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ner_core.store.files import FORMAT_VERSION, check_format, whole_file

_FORMAT_KEY = b"evertag.format"


def write_table(path: Path, table: pa.Table) -> None:
    with whole_file(path) as draft:
        pq.write_table(table.replace_schema_metadata({_FORMAT_KEY: str(FORMAT_VERSION)}), draft, compression="zstd")


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with pq.ParquetFile(path) as file:
        check_format(int((file.schema_arrow.metadata or {}).get(_FORMAT_KEY, 0)), path)
        return file.read(columns)
