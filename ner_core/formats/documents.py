"""The user's own files as a source: text, HTML, JSON Lines, CSV, Excel or Parquet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ner_core.corpus.records import Document, Lang
from ner_core.errors import EvertagError
from ner_core.formats.binary_tables import text_of
from ner_core.formats.columns import TEXT, column_named, key_of, keys_of
from ner_core.formats.dates import DateColumn
from ner_core.formats.files import children_of, files_in, stem_of, suffix_of
from ner_core.formats.source import Source, open_source
from ner_core.formats.text_files import joined, read_lines
from ner_core.formats.texts import texts_of
from ner_core.store.files import fingerprint

_USUAL_NAMES = {
    "id": keys_of("id, doc_id, document_id, 编号, 藏品编号, mã"),
    "text": TEXT,
    "title": keys_of("title, headline, 标题, tiêu đề"),
    "url": keys_of("url, link, 链接, 网址, liên kết, đường dẫn"),
    "published": keys_of(
        "published, published_at, publish_date, pubdate, date, 发布日期, 发布时间, 日期, ngày đăng, ngày"
    ),
}
_ADDRESS = re.compile(r"\s*https?://\S+\s*")


@dataclass(frozen=True)
class Columns:
    """Which column or key holds each part of a document. A part left out is looked for under its usual names."""

    id: str | None = None
    text: str | None = None
    title: str | None = None
    url: str | None = None
    published: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)  # from a field's name to its column

    def keys_of(self, part: str) -> tuple[str, ...]:
        chosen = getattr(self, part)
        return (key_of(chosen),) if chosen and chosen != part else _USUAL_NAMES[part]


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
    return any(
        suffix_of(file) != ".txt" or not all(map(_ADDRESS.fullmatch, islice(filter(str.strip, read_lines(file)), 20)))
        for file in files_in(folder)
    )


def read_documents(path: Path, lang: Lang, columns: Columns = Columns()) -> Iterator[Document]:
    """A document for each row, or for each file of text or HTML. One that is repeated exactly comes once."""
    path = Path(path)
    prefix = f"{path.resolve().name}/" if path.is_dir() else ""  # every domain may have a 1.txt
    seen: dict[str, tuple[str, str]] = {}
    for file in files_in(path):
        source = open_source(file, lang)
        name = prefix + file.relative_to(path).as_posix() if prefix else file.name
        for where, document in _from_rows(source, columns) if source.has_rows else _from_file(source, name):
            content = fingerprint(document.title, document.text, document.url, document.fields)
            if not document.id:
                is_free = document.url and seen.get(document.url, (content,))[0] == content
                document.id = document.url if is_free else content
            if document.id not in seen:
                seen[document.id] = content, where
                yield document
            elif seen[document.id][0] != content:
                raise EvertagError(
                    f"{where}: the id {document.id!r} already belongs to another document ({seen[document.id][1]}). "
                    "Give each its own id, or set `id` under `columns` to a column that is unique."
                )


def _from_file(source: Source, name: str) -> Iterator[tuple[str, Document]]:
    titles: list[str] = []

    def lines() -> Iterator[str]:
        for record in texts_of(source):
            titles.extend(record.extra.values())
            yield record.text

    text = joined(lines(), "\n", source.path)
    yield str(source.path), Document(name, text, title="".join(titles))


def _from_rows(source: Source, columns: Columns) -> Iterator[tuple[str, Document]]:
    dates = DateColumn(
        lambda: (parts["published"] for _, parts, _ in _parts(open_source(source.path, source.lang), columns))
    )
    for where, parts, fields in _parts(source, columns):
        yield (
            where,
            Document(
                id=parts["id"].strip(),
                text=parts["text"],
                title=parts["title"].strip(),
                url=parts["url"].strip(),
                published=dates.parse(parts["published"], where),
                fields=fields,
            ),
        )


def _parts(source: Source, columns: Columns) -> Iterator[tuple[str, dict[str, str], dict[str, str]]]:
    """Where each row stands, its parts and its fields, all as text."""
    part_keys = {part: columns.keys_of(part) for part in _USUAL_NAMES}
    field_keys = {name: (key_of(column),) for name, column in columns.fields.items()}
    # A JSON row may lack a key, so a name counts as mistyped only if no row has it.
    unmet = {key_of(name): name for part in _USUAL_NAMES if (name := getattr(columns, part)) and name != part}
    unmet |= {key_of(name): name for name in columns.fields.values()}
    header: Sequence[str] = ()

    @lru_cache(maxsize=64)
    def names_in(header: tuple[str, ...]) -> list[dict[str, str | None]]:
        for name in header:
            unmet.pop(key_of(name), None)
        return [{part: column_named(keys, header) for part, keys in kind.items()} for kind in (part_keys, field_keys)]

    for where, row in source.rows(part_keys["text"]):
        header = tuple(row)
        part_names, field_names = names_in(header)
        if part_names["text"] is None:
            raise _missing(where, columns.text or "text", header)
        if unmet and source.kind == "table":
            break
        parts = {part: _cell(row.get(name or ""), "\n") for part, name in part_names.items()}
        fields = {
            part: text for part, name in field_names.items() if (text := _cell(row.get(name or ""), ", ").strip())
        }
        yield where, parts, fields
    if unmet and header:
        raise _missing(str(source.path), next(iter(unmet.values())), header)


def _cell(value: object, joint: str) -> str:
    return joint.join(map(text_of, value)) if isinstance(value, list) else text_of(value)


def _missing(where: str, name: str, header: Sequence[str]) -> EvertagError:
    return EvertagError(f"{where} has no {name!r}. Under `columns`, choose from: {', '.join(header[:30])}.")
