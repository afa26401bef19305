import sys
from pathlib import Path
from typing import Annotated

import typer

from pipelines.commands.shared import LangOption


def convert(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="Labels in any format: a file or a folder.")],
    lang: LangOption,
    to: Annotated[str, typer.Option(metavar="FORMAT", help="The format to print.")] = "jsonl",
) -> None:
    """Check labels and print them in another format."""
    from ner_core.formats.labels import read_labels, write_labels

    sys.stdout.writelines(write_labels(read_labels(source, lang), to, lang))
