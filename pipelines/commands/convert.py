import sys
from pathlib import Path

import click

from ner_core.corpus.records import Lang
from pipelines.commands.shared import PATH, lang_option


@click.command()
@click.argument("source", metavar="INPUT", type=PATH)
@lang_option
@click.option("--to", metavar="FORMAT", default="jsonl", show_default=True, help="The format to print.")
def convert(source: Path, lang: Lang, to: str) -> None:
    """Check labels and print them in another format."""
    from ner_core.formats.labels import read_labels, write_labels

    sys.stdout.writelines(write_labels(read_labels(source, lang), to, lang))
