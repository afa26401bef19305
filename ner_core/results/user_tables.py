"""The small tables that a user keeps to steer the results, in CSV or Excel."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from ner_core.corpus.invisible import INVISIBLE
from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.formats.binary_tables import text_of
from ner_core.formats.columns import column_named
from ner_core.formats.files import files_in
from ner_core.formats.sheets import read_sheets


def read_rows(
    path: Path, lang: Lang, columns: Sequence[Sequence[str]], is_enough: Callable[[list[bool]], bool], header: str
) -> Iterator[tuple[list[str], str]]:
    """Each row's cells in the order of `columns`, with where it stands.

    `columns` has the keys that each may go by, and `is_enough` is told which of them a sheet has.
    """
    for file in files_in(path):
        for number, sheet in enumerate(read_sheets(file, lang, [key for keys in columns for key in keys])):
            given = sheet.header or []
            names = [column_named(keys, given) for keys in columns]
            if is_enough([name is not None for name in names]):
                for line, cells in sheet.rows:
                    values = [text_of(cells[given.index(name)]) if name else "" for name in names]
                    if any(
                        values := [normalize("NFC", " ".join(INVISIBLE.sub("", value).split())) for value in values]
                    ):
                        yield values, f"{sheet.place} {line}"
            elif sheet.header or not number:  # after a table, a sheet with no header holds notes
                raise EvertagError(f"{file} needs a header with the columns {header}.")
