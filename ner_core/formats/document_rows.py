"""Documents from the rows of a table or JSON file: which column holds which part."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import orjson

from ner_core.corpus.records import Document
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.binary_tables import text_of
from ner_core.formats.columns import ID, TEXT, TITLE, chosen_column, column_named, key_of, keys_of, missing_column
from ner_core.formats.dates import DateColumn
from ner_core.formats.headers import is_total
from ner_core.formats.input_file import InputFile, open_file
from ner_core.formats.json_rows import Row
from ner_core.formats.text_files import check_characters

_USUAL_NAMES = {
    "id": ID,
    "text": TEXT,
    "title": TITLE,
    "url": keys_of("url, link, 链接, 网址, liên kết, đường dẫn"),
    "published": keys_of(
        "published, published_at, publish_date, pubdate, date, 发布日期, 发布时间, 日期, ngày đăng, ngày"
    ),
}

Found = tuple[str, Document, bytes]  # where a row stands, its document, and all its columns in one spelling


@dataclass(frozen=True)
class Columns:
    """Which column or key holds each part of a document. A part left out is looked for under its usual names."""

    id: str | None = None  # the column that tells a document from the others, night after night
    text: str | None = None  # the column of its text
    title: str | None = None  # the column of its title
    url: str | None = None  # the column of its address
    published: str | None = None  # the column of its date
    # the column of each field, by the field's name, as in {dynasty: 年代}
    fields: Mapping[str, str] = field(default_factory=dict)

    def chosen(self, part: str) -> str | None:
        name: str | None = getattr(self, part)
        return None if name == part else name  # `title: title` restates the default

    def keys_of(self, part: str) -> tuple[str, ...]:
        if name := self.chosen(part):
            return (key_of(name),)
        taken = {key_of(name) for name in (self.text, self.title) if name and name != getattr(self, part)}
        return tuple(key for key in _USUAL_NAMES[part] if key not in taken or part not in ("text", "title"))

    def part_in(self, part: str, header: Sequence[str]) -> str | None:
        return chosen_column(name, header) if (name := self.chosen(part)) else column_named(self.keys_of(part), header)


def documents_in_rows(file: InputFile, columns: Columns, encoding: str | None) -> Iterator[Found]:
    def all_dates() -> Iterator[str]:
        again = open_file(Account(file.path, forgiving=True), file.lang, encoding, text_keys, checked=False)
        return (parts[-1] for _, _, parts, _ in _parts(again, columns))

    text_keys, dates = columns.keys_of("text"), DateColumn(all_dates)
    for where, row, (id, text, title, url, published), fields in _parts(file, columns):
        try:
            spelling = _spelling(row, where)
            day = None
            if published:
                try:
                    day = dates.parse(published, where)
                except EvertagError:
                    # A column that the user made a field of, such as 日期 with 清乾隆, need not hold days.
                    if columns.chosen("published") or published.strip() not in fields.values():
                        raise
        except EvertagError as error:
            file.account.reject(error)
        else:
            yield where, Document(id.strip(), text, title.strip(), url.strip(), day, fields), spelling


def _spelling(row: Row, where: str) -> bytes:
    try:
        return orjson.dumps(row, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError as error:
        for name, value in row.items():
            check_characters(name + _cell(value, ""), where)
        raise EvertagError(f"{where} cannot be read: {error}.") from error


def _parts(file: InputFile, columns: Columns) -> Iterator[tuple[str, Row, list[str], dict[str, str]]]:
    """Where each row stands, the row, and its parts and fields as text."""
    account = file.account
    configured = [*filter(None, map(columns.chosen, _USUAL_NAMES)), *columns.fields.values()]

    @lru_cache(maxsize=64)
    def names_in(header: tuple[str, ...]) -> tuple[list[str | None], list[tuple[str, str]]]:
        parts = {part: columns.part_in(part, header) for part in _USUAL_NAMES}
        fields = {field: name for field, chosen in columns.fields.items() if (name := chosen_column(chosen, header))}
        account.columns |= dict.fromkeys(header)
        account.used |= {part: name for part, name in parts.items() if name}
        account.used |= {f"the field {field}": name for field, name in fields.items()}
        if file.kind == "table":
            _check_met(configured, header, account)
        return list(parts.values()), list(fields.items())

    others = {*map(key_of, configured), *(key for part in _USUAL_NAMES for key in columns.keys_of(part))}
    for where, row in file.rows(columns.keys_of("text"), others, whole=True):
        part_names, field_names = names_in(tuple(row))
        if (text_name := part_names[1]) is None:
            account.reject(missing_column(where, columns.text or "text", list(row)))
        elif isinstance(row[text_name], dict):
            account.reject(f"{where}: {text_name!r} must be text, and is {str(row[text_name])[:40]}.")
        else:
            parts = [_cell(row[name], "\n") if name else "" for name in part_names]
            fields = {field: text for field, name in field_names if (text := _cell(row[name], ", ").strip())}
            if file.kind == "table" and not parts[1] and (is_total([*row.values()]) or not (any(parts) or fields)):
                account.note("rows of totals, or with nothing in the columns that are read", where)
            else:
                yield where, row, parts, fields
    if account.columns:  # a JSON row may lack a key, so a name counts as mistyped only if no row has it
        _check_met(configured, list(account.columns), account)


def _check_met(configured: Sequence[str], header: Sequence[str], account: Account) -> None:
    for name in configured:
        if not chosen_column(name, header):
            raise EvertagError(missing_column(str(account.path), name, header))


def _cell(value: object, joint: str) -> str:
    if type(value) is str:
        return value
    return joint.join(map(text_of, value)) if isinstance(value, list) else text_of(value)
