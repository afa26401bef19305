"""What `evertag tag` reads: one record for each line, object or row."""

from collections.abc import Iterator
from pathlib import Path

from ner_core.corpus.records import Lang, Record
from ner_core.errors import EvertagError
from ner_core.formats.binary_tables import text_of
from ner_core.formats.columns import TEXT, column_named
from ner_core.formats.conll import read_conll
from ner_core.formats.enamex import read_enamex
from ner_core.formats.files import HTML_SUFFIXES, domain_of, files_in, suffix_of
from ner_core.formats.json_rows import Row
from ner_core.formats.source import Source, open_source


def read_texts(path: Path, lang: Lang) -> Iterator[Record]:
    """The texts of a file, a folder or standard input (`-`), without any labels. Other keys are kept in `extra`."""
    path = Path(path)
    if not path.is_dir():
        yield from texts_of(open_source(next(files_in(path)), lang))
        return
    for file in files_in(path):
        origin = {"file": file.relative_to(path).as_posix()}
        if domain := domain_of(file, path):
            origin["domain"] = domain
        for record in texts_of(open_source(file, lang)):
            yield Record(record.text, (), {**origin, **record.extra})


def texts_of(source: Source) -> Iterator[Record]:
    if source.has_rows:
        return (record_of(row, where) for where, row in source.rows())
    if suffix_of(source.path) in HTML_SUFFIXES:
        from ner_core.formats.pages import title_and_text

        title, text = title_and_text(source)
        return iter([Record(text, (), {"title": title})])
    if source.kind == "enamex":
        return (Record(record.text) for record in read_enamex(source.lines, source.path))
    if source.kind == "conll":
        return (Record(record.text) for record in read_conll(source.lines, source.path, source.lang))
    return map(Record, source.lines)


def record_of(row: Row, where: str) -> Record:
    """A row's text, with its other keys but `spans` as `extra`. The row is used up."""
    if "text" not in row and isinstance(row.get("data"), dict):  # a Label Studio task
        row = dict(row["data"])
    name = "text" if "text" in row else column_named(TEXT, row) or ("data" if "data" in row else None)  # doccano 1.3
    if name is None:
        raise EvertagError(f'{where} has no "text". Its keys are: {", ".join(list(row)[:20]) or "none"}.')
    text = row.pop(name)
    if isinstance(text, list | dict | bool):
        raise EvertagError(f"{where}: {name!r} must be text, and is {str(text)[:40]}.")
    row.pop("spans", None)
    return Record(text if type(text) is str else text_of(text), (), row)
