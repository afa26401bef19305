"""A domain's mentions after the user's list of names. `entities` stays as the model made it."""

from collections import defaultdict
from functools import partial
from typing import Any

import pyarrow as pa

from ner_core.corpus.domain_tables import ENTITIES, DomainTables
from ner_core.progress import Progress
from ner_core.results.names import Names
from ner_core.store.shards import ID


def _with_listed(tagged: pa.Table, sentences: pa.Table, names: Names, domain: str) -> pa.Table:
    """A listed name replaces the model's mentions that it touches, unless it lies within a longer one."""
    if not (found := names.find(sentences["text"].to_pylist())):
        return tagged
    by_part = defaultdict(list)
    for row, (id, part, start, end) in enumerate(zip(*columns_of(tagged, ID, "part", "start", "end"), strict=True)):
        by_part[id, part].append((row, start, end))
    owners = sentences.select([ID, "url", "published", "part", "start"]).take([place for place, _ in found])
    kept, added = [True] * len(tagged), []
    for owner, (_, span) in zip(owners.to_pylist(), found, strict=True):
        first, last = owner["start"] + span.start, owner["start"] + span.end
        touched = [one for one in by_part[owner[ID], owner["part"]] if one[1] < last and first < one[2]]
        if not any(start <= first and last <= end and end - start > last - first for _, start, end in touched):
            for row, _, _ in touched:
                kept[row] = False
            added.append(owner | {"start": first, "end": last, "text": span.text, "label": span.label})
    listed = pa.Table.from_pylist([row | {"domain": domain} for row in added], ENTITIES)
    rows = pa.concat_tables([tagged.filter(pa.array(kept, pa.bool_())), listed])
    return rows.sort_by([(ID, "ascending"), ("part", "descending"), ("start", "ascending")])


def columns_of(table: pa.Table, *names: str) -> list[list[Any]]:
    return [table[name].to_pylist() for name in names]


def update_mentions(tables: DomainTables, domain: str, names: Names, tool: str, progress: Progress) -> None:
    """Go over the documents that were tagged anew, or over all if `tool` has changed."""

    def corrected(ids: list[str]) -> pa.Table:
        # A document that changed after it was tagged waits for its new tags.
        texts, tagged = tables.sentences.stamps(near=ids), tables.entities.stamps(near=ids)
        ids = [id for id in ids if id in texts and texts[id].content == tagged[id].content]
        rows = tables.entities.rows_of(ids)
        rows = rows.filter(pa.array(names.allowed(*columns_of(rows, "text", "label")), pa.bool_()))
        if names.always:
            rows = _with_listed(rows, tables.sentences.rows_of(ids), names, domain)
        return rows.append_column("name", pa.array(names.names_of(*columns_of(rows, "text", "label")), pa.string()))

    tables.mentions.follow(tables.entities, tool, partial(map, corrected), progress)
