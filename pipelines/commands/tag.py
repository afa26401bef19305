import gc
from pathlib import Path

import click

from pipelines.commands.shared import PATH, model_argument, open_output


@click.command()
@model_argument
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("--out", type=PATH, help="Write here, not to standard output.")
@click.option("--threads", type=click.IntRange(1), help="How many cores to use. By default, all of them up to eight.")
def tag(model: Path, source: Path, out: Path | None, threads: int | None) -> None:
    """Tag a file, a folder, or - for standard input. Prints JSON Lines, a record for each input record."""
    import orjson

    from ner_core import Tagger
    from ner_core.formats.texts import read_texts

    tagger = Tagger.load(model, threads=threads)
    gc.freeze()  # exit is quicker without a search for cycles in all that was imported
    with open_output(out, [source, model]) as output:
        tagged = tagger.stream(read_texts(source, tagger.lang))
        output.writelines(orjson.dumps(record.to_json(), option=orjson.OPT_APPEND_NEWLINE) for record in tagged)
