"""`documents`: the title, text and fields of each page or row."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.records import Document
from ner_core.crawl.extraction import extract_page
from ner_core.crawl.store import PageStore
from ner_core.formats.documents import read_documents
from ner_core.stages.health import pages_have_text
from ner_core.stages.sources import listing_version
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint
from ner_core.store.shards import ID, ShardedTable, Stamp, outdated, version_of

SCHEMA = pa.schema(
    {
        ID: pa.string(),
        "url": pa.string(),
        "published": pa.date32(),
        "title": pa.string(),
        "text": pa.string(),
        "fields": pa.map_(pa.string(), pa.string()),
        "characters": pa.int64(),
        "digest": pa.string(),
    }
)
_RECENT_PAGES = 4  # so that one page of photographs is no alarm


def documents_table(track: Track, domain: str) -> ShardedTable:
    return ShardedTable(track.paths.documents(domain), SCHEMA)


def document_digests(track: Track, domain: str) -> dict[str, str]:
    index = documents_table(track, domain).read([ID, "digest"])
    return dict(zip(index[ID].to_pylist(), index["digest"].to_pylist(), strict=True))


def _digest(document: Document) -> str:
    return fingerprint(document.url, document.published, document.title, document.text, dict(document.fields))


def _rows(documents: Iterable[Document]) -> pa.Table:
    rows = [
        (d.id, d.url, d.published, d.title, d.text, sorted(d.fields.items()), len(d.text.strip()), _digest(d))
        for d in documents
    ]
    return pa.table(list(zip(*rows, strict=True)), schema=SCHEMA)


def _clean_pages(track: Track, domain: str, table: ShardedTable) -> list[str]:
    source, store = track.config.domains[domain], PageStore(track.paths.pages(domain))
    site = source.described_site()
    tool = site.layout_version
    changed = outdated(table.stamps(), {id: Stamp(digest, tool) for id, digest in store.index().items()})
    # Nothing is removed: if the raw pages are lost, their documents are all that is left.
    table.update(
        changed,
        (),
        lambda groups: (_rows(extract_page(site, page) for page in store.read(ids)) for ids in groups),
        track.progress,
    )
    return list(changed)


def _read_files(track: Track, domain: str, table: ShardedTable) -> list[str]:
    source = track.config.domains[domain]
    path, found = source.files_of(domain), table.stamps()
    listing = fingerprint(listing_version((path,)), source.columns, track.lang)
    if track.recall("files", domain) == {"listing": listing, "table": version_of(found)}:
        return []
    wanted: dict[str, Stamp] = {}
    fresh: dict[str, Document] = {}
    for document in read_documents(path, track.lang, source.columns):
        wanted[document.id] = stamp = Stamp(_digest(document), "")
        if found.get(document.id) != stamp:
            fresh[document.id] = document
    removed = found.keys() - wanted.keys()
    table.update(
        outdated(found, wanted),
        removed,
        lambda groups: (_rows(fresh[id] for id in ids) for ids in groups),
        track.progress,
    )
    track.remember("files", domain, listing=listing, table=version_of(wanted))
    return list(fresh)


def update_documents(track: Track, domain: str) -> Outcome:
    """Clean the pages that are new, or all of them if the site's selectors have changed. Needs no network."""
    table = documents_table(track, domain)
    with track.lock("documents", domain):
        cleaned = (_read_files if track.config.domains[domain].files else _clean_pages)(track, domain, table)
        index = table.read([ID, "characters", "digest", "title"]).sort_by(ID)
        empty = set(index.filter(pc.field("characters") == 0)[ID].to_pylist())
        recent = track.recall("documents", domain).get("recent_empty", [])
        if cleaned:
            recent = [*recent, *(id in empty for id in cleaned)][-max(len(cleaned), _RECENT_PAGES) :]
            track.remember("documents", domain, recent_empty=recent)

    report = {
        "documents": len(index),
        "cleaned": len(cleaned),
        "empty": len(empty),
        "characters": pc.sum(index["characters"]).as_py() or 0,
        "preview": index.select([ID, "title", "characters"])[:5],
        "path": table.folder,
    }
    return Outcome(
        fingerprint(index[ID].to_pylist(), index["digest"].to_pylist()),
        f"{len(cleaned):,} cleaned of {len(index):,} documents",
        report,
        {"pages_have_text": pages_have_text(len(index), len(empty), len(recent), sum(recent))},
    )
