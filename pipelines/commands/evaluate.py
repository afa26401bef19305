from pathlib import Path
from typing import Annotated

import typer

from pipelines.commands.shared import ModelArgument


def evaluate(
    model: ModelArgument,
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="Labels: a file or a folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, not a table.")] = False,
) -> None:
    """Score a model: strict entity precision, recall and F1, overall and for each type."""
    import json

    from ner_core import Tagger
    from ner_core.formats.labels import read_labels
    from ner_core.learn import evaluation

    tagger = Tagger.load(model)
    scores = evaluation.evaluate(tagger, read_labels(gold, tagger.lang))
    print(json.dumps(scores.to_json(), ensure_ascii=False) if as_json else scores.to_markdown())
