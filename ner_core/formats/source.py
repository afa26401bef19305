"""One file, opened and recognised. Names mislead (`train.txt`, `train.json`), so the first lines decide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from ner_core.corpus.records import Lang
from ner_core.formats import conll, enamex, json_rows, sheets
from ner_core.formats.columns import TEXT, key_of
from ner_core.formats.files import suffix_of
from ner_core.formats.json_rows import Row
from ner_core.formats.text_files import read_lines

Kind = Literal["json", "table", "enamex", "conll", "text"]
_HEAD_LINES = 200


@dataclass(slots=True)
class Source:
    path: Path
    lang: Lang
    kind: Kind
    lines: Iterator[str]

    @property
    def has_rows(self) -> bool:
        return self.kind in ("json", "table")

    def rows(self, needed: Sequence[str] = TEXT) -> Iterator[tuple[str, Row]]:
        """JSON objects or a table's rows, each with where it stands. A table's header has one of the `needed` keys."""
        if self.kind == "json":
            return json_rows.read_objects(self.lines, self.path)
        return sheets.read_table_rows(self.path, self.lang, needed)


def open_source(path: Path, lang: Lang) -> Source:
    suffix = suffix_of(path)
    if suffix in sheets.SUFFIXES - {".tsv"}:
        return Source(path, lang, "table", iter(()))
    lines = read_lines(path, lang)
    if suffix in json_rows.SUFFIXES:
        return Source(path, lang, "json", lines)
    head = list(islice(lines, _HEAD_LINES))
    return Source(path, lang, _kind_of(head, path), chain(head, lines))


def _kind_of(head: Sequence[str], path: Path) -> Kind:
    suffix = suffix_of(path)
    if suffix == ".muc":
        return "enamex"
    if suffix in conll.SUFFIXES:
        return "conll"
    if json_rows.looks_like_json(head):
        return "json"
    if any(enamex.TAG.search(line) for line in head):
        return "enamex"
    if conll.looks_like_conll(head):
        return "conll"
    # Excel saves "Unicode Text" as a table with tabs in a .txt file.
    has_header = any("\t" in line and key_of(cell[:200]) in TEXT for line in head[:4] for cell in line.split("\t"))
    return "table" if suffix == ".tsv" or (has_header and path.is_file()) else "text"
