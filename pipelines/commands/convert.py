import sys
from pathlib import Path

import click

from ner_core.corpus.records import Lang
from pipelines.commands.shared import PATH, encoding_option, lang_option, say


@click.command()
@click.argument("source", metavar="INPUT", type=PATH)
@lang_option
@click.option("--to", metavar="FORMAT", default="jsonl", show_default=True, help="The format to print.")
@encoding_option
def convert(source: Path, lang: Lang, to: str, encoding: str | None) -> None:
    """Check labels and print them in another format."""
    from ner_core.formats.account import Account, descriptions, warnings_of
    from ner_core.formats.labels import read_labels, write_labels

    accounts: list[Account] = []
    sys.stdout.writelines(write_labels(read_labels(source, lang, encoding, accounts), to, lang))
    for message in *descriptions(accounts), *warnings_of(accounts):
        say(message)
