"""What the user says of the object table: its columns, and cells that they have corrected."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError, unknown_name
from ner_core.formats.columns import key_of, keys_of
from ner_core.results.user_tables import read_rows
from ner_core.store.shards import ID

_COLUMNS = [
    keys_of("document_id, source, id, url, 编号, mã"),
    keys_of("column, field, 列, 字段, cột"),
    keys_of("value, 值, 内容, giá trị"),
    keys_of("domain"),
]


class Column(NamedTuple):
    name: str
    label: str | None  # the entity type that may fill it
    role: str | None  # what it says of the object: name, period, find_spot or keeper


class Correction(NamedTuple):
    value: str  # empty for a cell that is to be empty
    where: str


# By the page's domain, which may be left empty; its id or address; and the column.
Corrections = Mapping[tuple[str, str, str], Correction]


def read_corrections(path: Path | None, lang: Lang, columns: Collection[str]) -> Corrections:
    corrections: dict[tuple[str, str, str], Correction] = {}
    spellings = {key_of(column): column for column in columns}
    rows = read_rows(path, lang, _COLUMNS, lambda has: all(has[:3]), "document_id, column and value") if path else ()
    for (page, column, value, domain), where in rows:
        if not page:
            raise EvertagError(f"{where}: the row names no document.")
        if key_of(column) not in spellings:
            raise EvertagError(f"{where}: {unknown_name('column', column, columns)}")
        page = page.removeprefix("'")  # as objects.csv writes an id such as 007
        earlier = corrections.setdefault((domain, page, spellings[key_of(column)]), Correction(value, where))
        if earlier.value != value:
            raise EvertagError(f"{where}: this cell has another value already, at {earlier.where}.")
    return corrections


def stray_corrections(corrections: Corrections, objects: pa.Table) -> Iterator[str]:
    """A message for each that is of no object, or of several."""
    pages = pa.array({page for _, page, _ in corrections}, pa.string())
    named = objects.select(["domain", ID, "source"]).filter(pc.field(ID).isin(pages) | pc.field("source").isin(pages))
    found = Counter(
        (where, page)
        for domain, *names in zip(*named.to_pydict().values(), strict=True)
        for page in {*names}
        for where in (domain, "")
    )
    for (domain, page, _), (_, where) in corrections.items():
        if not found[domain, page]:
            yield f"{where}: no object has the id or address '{page}'."
        elif found[domain, page] > 1:
            yield f"{where}: '{page}' corrects {found[domain, page]} objects. Add a column `domain` to choose one."
