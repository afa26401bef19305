"""Text files that are put together from columns, with no Python step for each row."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.results.arrays import as_array
from ner_core.store.files import whole_file

type Texts = pa.Array | pa.ChunkedArray


def joined(*parts: Texts | str) -> Texts:
    """Row by row. A row with a null in it is null."""
    return pc.binary_join_element_wise(
        *(part if isinstance(part, str) else part.cast(pa.string()) for part in parts), ""
    )


def bytes_of(lines: Texts) -> pa.Buffer:
    """The lines end to end, without the nulls."""
    whole = as_array(lines.drop_null().cast(pa.large_string()))
    if not len(whole):
        return pa.py_buffer(b"")
    _, offsets, text = whole.buffers()
    first, last = np.frombuffer(offsets, np.int64)[[whole.offset, whole.offset + len(whole)]]
    return text[first:last]


def has_any(texts: Texts, pattern: str) -> Texts:
    return pc.fill_null(pc.match_substring_regex(texts, pattern), False)


def csv_cells(column: Texts) -> Texts:
    if not pa.types.is_string(column.type):
        return column.cast(pa.string())
    if not pc.any(needs_quotes := has_any(column, '[",\r\n]')).as_py():
        return column
    return pc.if_else(needs_quotes, joined('"', pc.replace_substring(column, '"', '""'), '"'), column)


def csv_lines(cells: Iterable[Texts | str], end: str = "\r\n") -> Texts:
    """`cells` are columns that `csv_cells` has quoted."""
    return joined(pc.binary_join_element_wise(*cells, ",", null_handling="replace"), end)


def write_parts(path: Path, parts: Iterable[bytes | pa.Buffer | Path]) -> None:
    with whole_file(path) as draft, draft.open("wb") as stream:
        for part in parts:
            if isinstance(part, Path):
                with part.open("rb") as source:
                    shutil.copyfileobj(source, stream, 1 << 20)
            else:
                stream.write(part)
