from pathlib import Path

import click

from pipelines.commands.shared import PATH, model_argument


@click.command()
@model_argument
@click.option("--name", required=True, help="What to import it as, such as relic_tagger.")
@click.option("--out", metavar="DIR", type=PATH, required=True, help="The folder to write the wheel in.")
@click.option("--release", default="1.0", show_default=True, help="The wheel's version, before the model's own.")
@click.option("--careful", is_flag=True, help="Include the model's transformer, for careful reading.")
def package(model: Path, name: str, out: Path, release: str, careful: bool) -> None:
    """Make a wheel of a model and the code that tags with it, and print its path."""
    from pipelines.wheel.build import build_wheel

    print(build_wheel(model, name, out, release, careful))
