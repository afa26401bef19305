import shlex
from pathlib import Path

import click

from pipelines.commands.shared import PATH, say


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--demo", is_flag=True, help="Crawl a sample site on loopback, not the real ones.")
def init(folder: Path, demo: bool) -> None:
    """Make a project: evertag.yaml, starter labels and a Dagster home."""
    from pipelines.project import CONFIG_NAME, create_project

    create_project(folder, demo)
    first = "" if demo else f"set your sources and labels in {folder / CONFIG_NAME}, then "
    say(f"Made {folder}. Next, {first}run: evertag run --project {shlex.quote(str(folder))}")
