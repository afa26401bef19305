"""What `evertag tag` reads: one record for each line, object or row."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ner_core.corpus.records import Lang, Record
from ner_core.errors import EvertagError
from ner_core.formats import brat
from ner_core.formats.account import Account
from ner_core.formats.binary_tables import text_of
from ner_core.formats.columns import TEXT, chosen_column, column_named, key_of
from ner_core.formats.conll import read_conll
from ner_core.formats.enamex import read_enamex
from ner_core.formats.files import HTML_SUFFIXES, domain_of, files_in, suffix_of
from ner_core.formats.input_file import InputFile, open_file
from ner_core.formats.json_rows import Row
from ner_core.formats.piped import PipedLines, is_piped
from ner_core.formats.token_tags import TOKENS, joined_tokens


def read_texts(path: Path, lang: Lang, column: str | None = None, encoding: str | None = None) -> Iterator[Record]:
    """The texts of a file, a folder or standard input (`-`), without any labels. Other keys are kept in `extra`.

    `column` is the column or key that holds the text.
    """
    path = Path(path)
    if not path.is_dir():
        yield from texts_of(_opened(path, lang, column, encoding), column)
        return
    for name in brat.without_companions(files_in(path)):
        origin = {"file": name.relative_to(path).as_posix()}
        if domain := domain_of(name, path):
            origin["domain"] = domain
        for record in texts_of(open_file(Account(name), lang, encoding, _text_keys(column)), column):
            yield Record(record.text, (), {**origin, **record.extra})


def _text_keys(column: str | None) -> Sequence[str]:
    return [key_of(column)] if column else TEXT


def _opened(path: Path, lang: Lang, column: str | None, encoding: str | None) -> InputFile:
    file = open_file(Account(next(files_in(path))), lang, encoding, _text_keys(column))
    if column and not file.has_rows:
        file.kind = "table"
    return file


def read_bursts(path: Path, lang: Lang, column: str | None, encoding: str | None) -> Iterator[Iterator[Record]]:
    """`read_texts`, cut wherever a pipe pauses, so that its sender can be answered. Use up each before the next."""
    if not is_piped(path):
        yield read_texts(path, lang, column, encoding)
        return
    file = _opened(path, lang, column, encoding)
    lines, records = file.lines, texts_of(file, column)

    def burst(first: Record) -> Iterator[Record]:
        yield first
        while not (isinstance(lines, PipedLines) and lines.paused) and (record := next(records, None)):
            yield record

    yield from map(burst, records)


def texts_of(file: InputFile, column: str | None = None) -> Iterator[Record]:
    if file.has_rows:
        rows = file.rows(_text_keys(column))
        return (record_of(row, where, file.lang, column) for where, row in rows)
    if suffix_of(file.path) in HTML_SUFFIXES:
        from ner_core.formats.pages import title_and_text

        file.account.format = "HTML"
        title, text = title_and_text(file)
        return iter([Record(text, (), {"title": title})])
    if file.kind == "enamex":
        return (Record(record.text) for record in read_enamex(file.lines, file.account))
    if file.kind == "conll":
        return (Record(record.text) for record in read_conll(file.lines, file.lang, file.account))
    file.account.format = "plain text"
    return map(Record, file.lines)


def text_name(row: Row) -> str | None:
    return "text" if "text" in row else column_named(TEXT, row) or ("data" if "data" in row else None)  # doccano 1.3


def record_of(row: Row, where: str, lang: Lang, column: str | None = None) -> Record:
    """A row's text, with its other keys but `spans` as `extra`. The row is used up."""
    if (column or "text") not in row and isinstance(row.get("data"), dict):  # a Label Studio task
        row = dict(row["data"])
    name = chosen_column(column, row) if column else text_name(row)
    if name is None:
        tokens = None if column else row.get(column_named(TOKENS, row) or "")
        if not (isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)):
            keys = ", ".join(list(row)[:20]) or "none"
            raise EvertagError(f'{where} has no "{column or "text"}". Its keys are: {keys}.')
        return Record(joined_tokens(tokens, lang)[0], (), row)
    text = row.pop(name)
    if type(text) is not str:
        if isinstance(text, list | dict | bool):
            raise EvertagError(f"{where}: {name!r} must be text, and is {str(text)[:40]}.")
        text = text_of(text)
    if column and "text" in row:
        row["text.1"] = row.pop("text")  # or the output's own text would take its place
    row.pop("spans", None)
    return Record(text, (), row)
