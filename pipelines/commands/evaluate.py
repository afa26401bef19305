from pathlib import Path

import click

from pipelines.commands.shared import PATH, careful_option, encoding_option, model_argument


@click.command()
@model_argument
@click.argument("gold", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, not a table.")
@encoding_option
@careful_option
def evaluate(model: Path, gold: Path, as_json: bool, encoding: str | None, careful: bool) -> None:
    """Score a model: strict entity precision, recall and F1, overall and for each type."""
    import json

    from ner_core import Tagger
    from ner_core.formats.labels import read_labels
    from ner_core.learn import evaluation

    tagger = Tagger.load(model, careful=careful)
    scores = evaluation.evaluate(tagger, read_labels(gold, tagger.lang, encoding=encoding))
    print(json.dumps(scores.to_json(), ensure_ascii=False) if as_json else scores.to_markdown())
