"""The object table: a row for each page, and beside each cell where it came from."""

from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.results.arrays import looked_up
from ner_core.results.objects.columns import Column
from ner_core.store.shards import ID


def object_rows(
    documents: pa.Table, cells: pa.Table, domain: str, columns: Sequence[Column], linked: Collection[str]
) -> pa.Table:
    """`linked` are the types that have an entry in `links`."""
    table: dict[str, pa.ChunkedArray] = {}
    for name, label, _ in columns:
        own = looked_up(documents[ID], cells.filter(pc.field("column") == name), ID)
        table |= {name: own["value"], f"{name}_from": own["origin"]}
        if label in linked:
            table |= {f"{name}_path": own["path"], f"{name}_id": own["entity_id"]}
        table |= {f"{name}_score": own["score"], f"{name}_evidence": own["evidence"]}
    has_address = pc.fill_null(pc.not_equal(documents["url"], ""), False)
    source = pc.if_else(has_address, documents["url"], documents[ID])
    return pa.table(table | {"source": source, "domain": pa.repeat(domain, len(documents)), ID: documents[ID]})
