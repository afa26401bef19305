"""One file, opened and recognised. Names mislead (`train.txt`, `train.json`), so the first lines decide."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from ner_core.corpus.records import Lang
from ner_core.formats import conll, enamex, json_rows
from ner_core.formats.account import Account
from ner_core.formats.columns import ID, TEXT, TITLE
from ner_core.formats.files import suffix_of
from ner_core.formats.headers import names_in
from ner_core.formats.json_rows import Row
from ner_core.formats.piped import PipedLines
from ner_core.formats.sheets import BINARY_SUFFIXES, read_sheets, rows_by_name
from ner_core.formats.text_files import read_lines

Kind = Literal["json", "table", "enamex", "conll", "text"]
_HEAD_LINES = 200


@dataclass(slots=True)
class InputFile:
    path: Path
    lang: Lang
    kind: Kind
    lines: Iterator[str]
    account: Account

    @property
    def has_rows(self) -> bool:
        return self.kind in ("json", "table")

    def rows(
        self, text_keys: Sequence[str] = TEXT, others: Collection[str] = (*ID, *TITLE), *, whole: bool = False
    ) -> Iterator[tuple[str, Row]]:
        """JSON objects or a table's rows, each with where it stands.

        A table's header has one of the `text_keys`, and may have `others`. A `whole` row reaches the text's column.
        """
        if self.kind == "json":
            return json_rows.read_objects(self.lines, self.account)
        expected, needed = {*text_keys, *others}, text_keys if whole else ()
        sheets = read_sheets(self.path, self.lang, expected, needed=needed, lines=self.lines, account=self.account)
        return rows_by_name(sheets, text_keys, self.account)


def open_file(
    account: Account, lang: Lang, encoding: str | None, text_keys: Sequence[str] = TEXT, *, checked: bool = True
) -> InputFile:
    """Open the file that the account is for. `checked` is as in `read_lines`."""
    path, suffix = account.path, suffix_of(account.path)
    if suffix in BINARY_SUFFIXES:
        return InputFile(path, lang, "table", iter(()), account)
    lines = read_lines(path, lang, encoding, checked=checked)
    if suffix in json_rows.SUFFIXES:
        return InputFile(path, lang, "json", lines, account)
    if isinstance(lines, PipedLines):
        return InputFile(path, lang, _kind_of([*islice(lines.arrived, _HEAD_LINES)], suffix, text_keys), lines, account)
    head = list(islice(lines, _HEAD_LINES))
    return InputFile(path, lang, _kind_of(head, suffix, text_keys), chain(head, lines), account)


def _kind_of(head: Sequence[str], suffix: str, text_keys: Sequence[str]) -> Kind:
    if suffix == ".csv":
        has_header = any(names_in(re.split("[,;\t|]", line), text_keys) for line in head[:4])
        return "conll" if not has_header and conll.looks_like_conll(head) else "table"
    if suffix == ".muc":
        return "enamex"
    if suffix in conll.SUFFIXES:
        return "conll"
    if json_rows.looks_like_json(head):
        return "json"
    if any(map(enamex.TAG.search, head)):
        return "enamex"
    if conll.looks_like_conll(head):
        return "conll"
    # Excel saves "Unicode Text" as a table with tabs in a .txt file.
    has_header = any("\t" in line and names_in(line.split("\t"), text_keys) for line in head[:4])
    return "table" if suffix == ".tsv" or has_header else "text"
