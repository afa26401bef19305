import gc
from dataclasses import replace
from pathlib import Path

import click

from pipelines.commands.shared import PATH, careful_option, encoding_option, model_argument, open_output


@click.command()
@model_argument
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("--out", type=PATH, help="Write here, not to standard output.")
@click.option("--threads", type=click.IntRange(1), help="How many cores to use. By default, all of them up to eight.")
@click.option("--column", metavar="NAME", help="The column or key that holds the text. By default it is recognised.")
@encoding_option
@careful_option
@click.option("--min-score", type=click.FloatRange(0, 1), default=0, help="Leave out mentions that score less.")
def tag(
    model: Path,
    source: Path,
    out: Path | None,
    threads: int | None,
    column: str | None,
    encoding: str | None,
    careful: bool,
    min_score: float,
) -> None:
    """Tag a file, a folder, or - for standard input. Prints JSON Lines, a record for each input record."""
    import orjson

    from ner_core import Tagger
    from ner_core.formats.texts import read_bursts

    tagger = Tagger.load(model, threads, careful)
    gc.freeze()  # exit is quicker without a search for cycles in all that was imported
    with open_output(out, [source, model]) as output:
        for burst in read_bursts(source, tagger.lang, column, encoding):
            tagged = tagger.stream(burst)
            if min_score:
                tagged = (replace(one, spans=[s for s in one.spans if (s.score or 0) >= min_score]) for one in tagged)
            output.writelines(orjson.dumps(record.to_json(), option=orjson.OPT_APPEND_NEWLINE) for record in tagged)
            output.flush()
