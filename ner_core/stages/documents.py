"""`documents`: the title, text and fields of each page or row."""

import hashlib
from collections.abc import Iterable

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from ner_core.corpus.domain_tables import DOCUMENTS
from ner_core.corpus.records import Document
from ner_core.crawl.extraction import extract_page
from ner_core.crawl.store import PageStore
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.documents import read_documents
from ner_core.stages.files_read import ALL_ROWS_READ, FilesResult, all_rows_read, files_read
from ner_core.stages.health import pages_have_text
from ner_core.stages.pages import files_version
from ner_core.stages.result import TableResult
from ner_core.stages.sources import Source
from ner_core.stages.stage import CheckKind, Work, stage
from ner_core.store.files import fingerprint
from ner_core.store.shards import ID, Changes, ShardedTable, Stamp, outdated

HOW_TO_CONFIRM = "If that is meant, run `evertag run --allow-shrink`, or set `allow_shrink` in the UI's launchpad."
_RECENT_PAGES = 4  # so that one page of photographs is no alarm
_LEAST_KEPT = 0.5  # of a source's documents, from one reading to the next


class DocumentsResult(TableResult, FilesResult):
    documents: int
    cleaned: int
    empty: int
    bad_rows: int = 0
    with_remains: int = 0  # documents that had Word's or HTML's remains taken out
    characters: int
    recent_empty: list[bool] = Field(repr=False)  # for each of the latest pages


def _digest(document: Document) -> str:
    content = document.url, document.published, document.title, document.text, sorted(document.fields.items())
    return hashlib.sha256(orjson.dumps(content)).hexdigest()[:16]


def _rows(documents: Iterable[Document]) -> pa.Table:
    rows = [
        (d.id, d.url, d.published, d.title, d.text, sorted(d.fields.items()), len(d.text.strip()), _digest(d))
        for d in documents
    ]
    return pa.table(list(zip(*rows, strict=True)), schema=DOCUMENTS)


def _cleaning_of(source: Source) -> object:
    """Without the domains' names, so that adding a domain to a source leaves the others as they are."""
    return source.model_dump(exclude={"files", "domains"}) if source.files else source.described_site().layout_version


def _clean_pages(work: Work, table: ShardedTable) -> list[str]:
    source, store = work.track.config.domains[work.domain], PageStore(work.track.paths.pages(work.domain))
    site, tool = source.described_site(), fingerprint(work.step.stage.code, _cleaning_of(source))
    changed = outdated(table.stamps(), {id: Stamp(digest, tool) for id, digest in store.index().items()})
    # Nothing is removed: if the raw pages are lost, their documents are all that is left.
    table.update(
        Changes(changed),
        lambda groups: (_rows(extract_page(site, page) for page in store.read(ids)) for ids in groups),
        work.progress,
    )
    return list(changed)


def _read_files(work: Work, table: ShardedTable, accounts: list[Account]) -> list[str]:
    source = work.track.config.domains[work.domain]
    path, stored = source.files_of(work.domain), table.read([ID, "digest", "characters"])
    digests = dict(zip(stored[ID].to_pylist(), stored["digest"].to_pylist(), strict=True))
    fresh: dict[str, Document] = {}
    with_text = 0
    for document in read_documents(path, work.track.lang, source.columns, source.encoding, accounts):
        with_text += bool(document.text.strip())
        if digests.pop(document.id, None) != _digest(document):
            fresh[document.id] = document

    had_text = len(stored.filter(pc.field("characters") > 0))
    if with_text < _LEAST_KEPT * had_text and not work.options.allow_shrink:
        raise EvertagError(
            f"{path} has {with_text:,} documents with text, where it had {had_text:,}. "
            f"The tables stay as they were. {HOW_TO_CONFIRM}"
        )
    changes = Changes({id: Stamp(_digest(document), "") for id, document in fresh.items()}, removed=digests)
    table.update(changes, lambda groups: (_rows(fresh[id] for id in ids) for ids in groups), work.progress)
    return list(fresh)


@stage(
    "gather",
    code=2,
    needs=["pages"],
    partitions="domain",
    settings=lambda track: (track.lang, [_cleaning_of(source) for source in track.config.sources]),
    outside=files_version,
    checks={"pages_have_text": CheckKind("The site's layout still gives text.", "error"), **ALL_ROWS_READ},
    options=["allow_shrink"],
    in_place=True,
)
def documents(work: Work) -> DocumentsResult:
    """The title, text and fields of each page. After a change of selectors, stored pages are cleaned again."""
    table, earlier = work.track.tables(work.domain).documents, work.earlier(DocumentsResult)
    table.drop_unreadable()
    accounts: list[Account] = []
    is_files = work.track.config.domains[work.domain].files
    cleaned = _read_files(work, table, accounts) if is_files else _clean_pages(work, table)
    index = table.read([ID, "characters", "digest"])
    empty = set(index.filter(pc.field("characters") == 0)[ID].to_pylist())
    recent = earlier.recent_empty if earlier else []
    if cleaned:
        recent = [*recent, *(id in empty for id in cleaned)][-max(len(cleaned), _RECENT_PAGES) :]
    return DocumentsResult(
        version=table.version(),
        summary=f"{len(cleaned):,} cleaned of {len(index):,} documents",
        path=table.folder,
        checks={
            "pages_have_text": pages_have_text(len(index), len(empty), len(recent), sum(recent)),
            **all_rows_read(accounts),
        },
        files_read=files_read(accounts),
        preview=table.first_rows([ID, "title", "characters"]),
        documents=len(index),
        cleaned=len(cleaned),
        empty=len(empty),
        bad_rows=sum(len(account.bad_rows) for account in accounts),
        with_remains=sum(account.cleaned for account in accounts),
        characters=pc.sum(index["characters"]).as_py() or 0,
        recent_empty=recent,
    )
