"""Parquet tables. Apart from `files` because tagging must start without importing pyarrow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ner_core.errors import DamagedError
from ner_core.store.files import FORMAT_VERSION, check_format, whole_file

_FORMAT_KEY = b"evertag.format"


def write_table(path: Path, table: pa.Table) -> None:
    marked = table.replace_schema_metadata({_FORMAT_KEY: str(FORMAT_VERSION)})
    with whole_file(path) as draft:
        pq.write_table(marked, draft, compression="zstd", write_page_checksum=True)


@contextmanager
def opened_table(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            check_format(int((file.schema_arrow.metadata or {}).get(_FORMAT_KEY, 0)), path)
            yield file
    except (pa.ArrowInvalid, OSError) as error:
        if getattr(error, "errno", None):  # the system's fault, and not the content's
            raise
        raise DamagedError(path, str(error).strip()) from error


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with opened_table(path) as file:
        return file.read(columns)
