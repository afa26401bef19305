from pathlib import Path
from typing import Annotated

import typer

from pipelines.commands.shared import ModelArgument, open_output


def tag(
    model: ModelArgument,
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A file or folder of text, or - for standard input.")],
    out: Annotated[Path | None, typer.Option(help="Write here, not to standard output.")] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="By default, one for each core.")] = None,
) -> None:
    """Tag text. Prints JSON Lines: one record for each input record, in order."""
    import orjson

    from ner_core import Tagger
    from ner_core.formats.texts import read_texts

    tagger = Tagger.load(model, threads=threads)
    with open_output(out) as output:
        tagged = tagger.stream(read_texts(source, tagger.lang))
        output.writelines(orjson.dumps(record.to_json(), option=orjson.OPT_APPEND_NEWLINE) for record in tagged)
