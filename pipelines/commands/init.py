import shlex
from pathlib import Path
from typing import Annotated

import typer

from pipelines.commands.shared import say


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    demo: Annotated[bool, typer.Option("--demo", help="Crawl a sample site on loopback, not the real ones.")] = False,
) -> None:
    """Make a project: evertag.yaml, starter labels and a Dagster home."""
    from pipelines.project import CONFIG_NAME, create_project

    create_project(folder, demo)
    first = "" if demo else f"set your sources and labels in {folder / CONFIG_NAME}, then "
    say(f"Made {folder}. Next, {first}run: evertag run --project {shlex.quote(str(folder))}")
