from pathlib import Path
from typing import Any

import click

from pipelines.commands.shared import PATH, say
from pipelines.commands.training_options import learning_options, track_config


@click.command()
@learning_options
@click.option("--out", type=PATH, required=True, help="The model's folder. It appears when the model is complete.")
def train(out: Path, **options: Any) -> None:
    """Train one model, outside any project. Called again after an interruption, it resumes."""
    from ner_core.stages.training import train_model

    train_model(track_config(**options), out.expanduser().resolve(), say)
    say(f"The model is in {out}.")
