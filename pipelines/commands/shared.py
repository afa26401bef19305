"""Options and output that several commands have."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import click

from ner_core.corpus.languages import language_code
from ner_core.errors import EvertagError
from ner_core.store.files import whole_file

PATH = click.Path(path_type=Path, readable=False)  # the readers say what is wrong with a path
project_option = click.option(
    "--project", type=PATH, default=".", envvar="EVERTAG_PROJECT", help="The folder that holds evertag.yaml."
)
track_option = click.option("--track", help="Only this track.")
lang_option = click.option(
    "--lang", type=language_code, metavar="CODE", required=True, help="The text's language, such as zh, vi or en."
)
encoding_option = click.option("--encoding", help="Of text files, such as big5 or cp1258. By default it is recognised.")
careful_option = click.option(
    "--careful", is_flag=True, help="Let the model's transformer read again what is in doubt."
)
model_argument = click.argument("model", type=PATH)


def say(message: object) -> None:
    """Progress and notes go to standard error, so that standard output holds only results."""
    print(message, file=sys.stderr, flush=True)


def _is_read_from(out: Path, source: Path) -> bool:
    if str(source) == "-":
        with suppress(OSError):
            return os.path.samestat(out.stat(), os.fstat(sys.stdin.fileno()))
        return False
    # By identity and not by name, since a link or another letter case names the same file.
    return source.exists() and any(place.exists() and place.samefile(source) for place in (out, *out.resolve().parents))


@contextmanager
def open_output(out: Path | None, sources: Sequence[Path] = ()) -> Iterator[BinaryIO]:
    """Standard output, or a file that appears only when it is complete. It may not be, or be in, one of `sources`."""
    if out is None or str(out) == "-":
        yield sys.stdout.buffer
    elif out.is_dir():
        raise EvertagError(f"{out} is a folder. Name a file to write.")
    elif out.exists() and not out.is_file():  # a pipe or a device is written to, not replaced
        with out.open("wb") as stream:
            yield stream
    elif any(_is_read_from(out, source) for source in sources):
        raise EvertagError(f"{out} is part of what this command reads. Name another file to write.")
    else:
        with whole_file(out.resolve()) as draft, draft.open("wb") as stream:
            yield stream


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        # Cells quote crawled text, whose control characters must not reach a terminal.
        table.add_row(*("".join(char if char.isprintable() else " " for char in str(cell)) for cell in row))
    print(title)
    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 1000)
    console.print(table)
    print()
