"""Rows of a Parquet file."""

import json
from collections.abc import Iterator
from pathlib import Path

from ner_core.formats.binary_tables import Cells, damage_reported, has_content, plain_value


def parquet_rows(path: Path) -> Iterator[Cells]:
    """The columns' names as row 0, and then the rows."""
    import pyarrow.parquet as pq

    with damage_reported(path), pq.ParquetFile(path) as file:
        header = file.schema_arrow.names
        tag_names = _tag_names((file.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
        yield 0, header
        number = 0
        for batch in file.iter_batches(4096):
            columns = [column.to_pylist() for column in batch.columns]
            for name, names in tag_names.items():
                if name in header:
                    at = header.index(name)
                    columns[at] = [[names.get(tag, tag) for tag in tags or ()] for tags in columns[at]]
            for row in zip(*columns, strict=True):
                number += 1
                cells = [cell if type(cell) is str else plain_value(cell) for cell in row]
                if has_content(cells):
                    yield number, cells


def _tag_names(metadata: bytes) -> dict[str, dict[int, str]]:
    """Hugging Face stores each token's tag as a number, and the names with the schema."""
    features = json.loads(metadata).get("info", {}).get("features", {})
    return {
        column: dict(enumerate(feature["feature"]["names"]))
        for column, feature in features.items()
        if "feature" in feature and "names" in feature["feature"]
    }
