import sys
from pathlib import Path

import click

from ner_core.corpus.records import Lang
from pipelines.commands.shared import PATH, encoding_option, lang_option, say


def _as_mapping(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as TYPE=COLUMN, as in relic=题名")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command()
@click.argument("file", type=PATH)
@lang_option
@click.option("--type", help="The type of the entries. By default, the file's columns or its name say.")
@click.option(
    "--column",
    "columns",
    metavar="TYPE=COLUMN",
    multiple=True,
    callback=_as_mapping,
    help="As `columns` in the config.",
)
@encoding_option
def dictionary(file: Path, lang: Lang, type: str | None, columns: dict[str, str], encoding: str | None) -> None:
    """Print the entries of a catalogue or word list as they are read, each once, as JSON Lines."""
    import orjson

    from ner_core.formats.account import Account, descriptions, warnings_of
    from ner_core.formats.catalogue import read_entries

    accounts: list[Account] = []
    entries = dict.fromkeys(read_entries(file, lang, type, columns, encoding, accounts))
    sys.stdout.buffer.writelines(orjson.dumps(entry._asdict(), option=orjson.OPT_APPEND_NEWLINE) for entry in entries)
    for message in *descriptions(accounts), *warnings_of(accounts):
        say(message)
