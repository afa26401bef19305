"""A row for each object that a domain's pages describe."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import pyarrow as pa

from ner_core.corpus.domain_tables import DomainTables
from ner_core.results.mentions import columns_of
from ner_core.results.names import Names
from ner_core.results.settings import ObjectSettings
from ner_core.store.shards import ID


def _first_mentions(tables: DomainTables) -> dict[tuple[str, str], str]:
    """By document and type, the first that is half as sure as the surest. A page names its own object before others."""
    columns, found = [ID, "label", "name", "score"], defaultdict(list)
    for id, label, name, score in zip(*columns_of(tables.mentions.read(columns), *columns), strict=True):
        found[id, label].append((1.0 if score is None else score, name))
    floors = {key: max(mentions)[0] / 2 for key, mentions in found.items()}
    return {key: next(name for score, name in found[key] if score >= floor) for key, floor in floors.items()}


def _objects(tables: DomainTables, domain: str, settings: ObjectSettings, names: Names) -> Iterator[list[str | None]]:
    tagged = _first_mentions(tables)
    documents = tables.documents.read([ID, "url", "fields"]).sort_by(ID)
    ids, urls, pairs = columns_of(documents, ID, "url", "fields")
    fields = [dict(of_document) for of_document in pairs]
    columns: list[list[str | None]] = []
    for column, label in settings.columns.items():
        default = settings.defaults.get(domain, {}).get(column, "")
        own = [of_document.get(column, "").strip() for of_document in fields]
        given = names.names_of([value or default for value in own], [label or ""] * len(own))
        values = [value or tagged.get((id, label or "")) for id, value in zip(ids, given, strict=True)]
        fallback = "default" if default else "text"
        columns += [
            values,
            [value and ("field" if field else fallback) for field, value in zip(own, values, strict=True)],
        ]
    for id, url, *cells in zip(ids, urls, *columns, strict=True):
        yield [*cells, url or id, domain, id]


def objects_table(domains: Mapping[str, DomainTables], settings: ObjectSettings, names: Names) -> pa.Table:
    """Each cell is the page's field, else the domain's default, else the tagged text, and its neighbour says which."""
    rows = [row for domain in settings.domains or domains for row in _objects(domains[domain], domain, settings, names)]
    return pa.table({name: pa.array([row[at] for row in rows], pa.string()) for at, name in enumerate(settings.header)})
