"""How often each name is mentioned."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.domain_tables import MENTIONS, DomainTables
from ner_core.corpus.records import Lang
from ner_core.results.names import spelling_keys
from ner_core.store.shards import ID, ShardedTable


def _one_spelling(names: pa.ChunkedArray, lang: Lang) -> pa.Array:
    """Hòa Bình and Hoà Bình are one name, under the spelling that is used most."""
    coded = names.combine_chunks().dictionary_encode()
    spellings, uses = coded.dictionary.to_pylist(), np.bincount(coded.indices.to_numpy()).tolist()
    keys = spelling_keys(spellings, lang)
    usual = {key: text for _, text, key in sorted(zip(uses, spellings, keys, strict=True))}
    return pa.array([usual[key] for key in keys], pa.string()).take(coded.indices)


def counts_of(domains: Mapping[str, DomainTables], lang: Lang) -> pa.Table:
    columns = ["name", "label", "domain", ID]
    parts = [own.mentions.read(columns) for own in domains.values()]
    rows = pa.concat_tables([MENTIONS.empty_table().select(columns), *parts])
    rows = rows.set_column(0, "name", _one_spelling(rows["name"], lang))
    counts = rows.group_by(columns[:3]).aggregate([([], "count_all"), (ID, "count_distinct")])
    counts = counts.rename_columns({"count_all": "mentions", f"{ID}_count_distinct": "documents"})
    return counts.sort_by([("mentions", "descending"), *((name, "ascending") for name in columns[:3])])


def commonest_mentions(entities: Iterable[ShardedTable], per_label: int = 3) -> list[tuple[str, str, int]]:
    """Label, text and count."""
    rows = pa.concat_tables(table.read(["label", "text"]) for table in entities)
    counts = rows.group_by(["label", "text"]).aggregate([([], "count_all")])
    counts = counts.sort_by([("count_all", "descending"), ("text", "ascending")])
    return [
        (label, row["text"], row["count_all"])
        for label in sorted(pc.unique(counts["label"]).to_pylist())
        for row in counts.filter(pc.field("label") == label)[:per_label].to_pylist()
    ]
