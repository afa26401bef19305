"""The user's own files as a source: text, HTML, JSON Lines, CSV, Excel or Parquet."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ner_core.corpus.records import Document, Lang
from ner_core.errors import EvertagError
from ner_core.formats import brat
from ner_core.formats.account import Account, check_mostly_good
from ner_core.formats.document_rows import Columns, Found, documents_in_rows
from ner_core.formats.files import children_of, files_in, stem_of, suffix_of
from ner_core.formats.input_file import InputFile, open_file
from ner_core.formats.remains import without_remains
from ner_core.formats.text_files import check_characters, joined, read_lines
from ner_core.formats.texts import texts_of
from ner_core.store.files import fingerprint

_USUAL_COLUMNS = Columns()
_ADDRESS = re.compile(r"\s*https?://\S+\s*")


def domains_in(path: Path) -> dict[str, Path]:
    """A folder's subfolders, but for empty ones and a crawler's lists of addresses. Anything else is one domain."""
    path = Path(path)
    next(files_in(path), None)  # it must exist
    children = children_of(path) if path.is_dir() else []
    folders = [child for child in children if child.is_dir() and _holds_documents(child)]
    if not folders:
        return {path.resolve().name if path.is_dir() else stem_of(path): path}
    if loose := [child for child in children if not child.is_dir()]:
        raise EvertagError(
            f"{loose[0]} is in no domain: the subfolders of {path} are its domains. Move the file into one, or away."
        )
    return {folder.name: folder for folder in folders}


def _holds_documents(folder: Path) -> bool:
    return not all(suffix_of(file) == ".txt" and _lists_addresses(file) for file in files_in(folder))


def _lists_addresses(file: Path) -> bool:
    return all(map(_ADDRESS.fullmatch, islice(filter(str.strip, read_lines(file, checked=False)), 20)))


def read_documents(
    path: Path,
    lang: Lang,
    columns: Columns = _USUAL_COLUMNS,
    encoding: str | None = None,
    accounts: list[Account] | None = None,
) -> Iterator[Document]:
    """A document for each row, or for each file of text or HTML. A row that is repeated exactly comes once.

    Given `accounts`, a bad row is listed there and costs only itself, unless most are bad. Without, it is an error.
    """
    path = Path(path)
    prefix = f"{path.resolve().name}/" if path.is_dir() else ""  # every domain may have a 1.txt
    places: dict[str, str] = {}  # of each id
    rows_seen: set[int] = set()
    bad_rows: list[str] = []
    for name in brat.without_companions(files_in(path)):
        account = Account(name, forgiving=accounts is not None)
        if accounts is not None:
            accounts.append(account)
        file_id = prefix + name.relative_to(path).as_posix() if prefix else name.name
        count, examples = 0, list[str]()
        for where, document, row in _found_in(account, file_id, lang, columns, encoding):
            if (row_key := hash(row)) in rows_seen:
                account.note("rows that repeat another exactly", where)
                continue
            rows_seen.add(row_key)
            document.id = document.id or _free_id(document, row, places)
            if document.id in places:
                account.reject(
                    f"{where}: the id {document.id!r} already belongs to another document ({places[document.id]}). "
                    "Give each its own id, or set `id` under `columns` to a column that is unique."
                )
                continue
            places[document.id] = where
            account.cleaned += _clean(document)
            if not document.text:
                account.note("documents with no text", where)
            count += 1
            if count <= 2:
                examples.append(f"{document.title} {document.text[:80]}"[:40])
            yield document
        account.count("documents", examples, count)
        bad_rows += account.bad_rows
    check_mostly_good(path, len(places), bad_rows)


def _free_id(document: Document, row: bytes, taken: dict[str, str]) -> str:
    """Other columns count only where they alone tell two rows apart, so an edit there leaves the id as it is."""
    if document.url and document.url not in taken:
        return document.url
    content = fingerprint(document.title, document.text, document.url, document.fields)
    return fingerprint(content, row.decode()) if content in taken else content


def _clean(document: Document) -> bool:
    """Take Word's and HTML's remains out, and say whether there were any."""
    before = document.text, document.title, document.fields
    document.text = without_remains(document.text)
    if document.title:
        document.title = without_remains(document.title)
    if document.fields:
        document.fields = {name: clean for name, value in document.fields.items() if (clean := without_remains(value))}
    return (document.text, document.title, document.fields) != before


def _found_in(account: Account, id: str, lang: Lang, columns: Columns, encoding: str | None) -> Iterator[Found]:
    """A file that cannot be read is a bad row, unless its name says that it holds many."""
    try:
        file = open_file(account, lang, encoding, columns.keys_of("text"), checked=False)
    except EvertagError as error:
        if suffix_of(account.path) in (".csv", ".tsv"):
            raise
        account.reject(error)
        return iter(())
    return documents_in_rows(file, columns, encoding) if file.has_rows else _whole_file(file, id)


def _whole_file(file: InputFile, id: str) -> Iterator[Found]:
    with file.account.rejecting():
        content = joined(file.lines, "\n", file.path)
        check_characters(content, file.path)
        file.lines = iter(content.split("\n"))
        records = list(texts_of(file))
        title = records[0].extra.get("title", "") if records else ""
        document = Document(id, "\n".join([record.text for record in records]), title)
        yield str(file.path), document, id.encode(errors="backslashreplace")
