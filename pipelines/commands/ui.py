import os
import signal
import sys
from pathlib import Path

import click

from pipelines.commands.shared import project_option, say


@click.command()
@project_option
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(project: Path, port: int) -> None:
    """Serve Dagster's web UI on loopback, with the daemon that runs the schedule and backfills."""
    from pipelines.graph import definitions_of
    from pipelines.instance import mend_home
    from pipelines.project import PROJECT_VARIABLE, load_project

    loaded = load_project(project)
    definitions_of(loaded)  # so that a fault of the config gets a message, and not a page of Dagster's
    for finding in mend_home(loaded):
        say(finding.message)
    home = loaded.dagster_home()
    # Dagster imports from its working directory, and a project may well hold a folder named `assets`.
    os.chdir(home)
    # A shell that starts a command with & makes it ignore SIGINT, which is how Dagster stops its own children.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    say(f"Starting the UI at http://127.0.0.1:{port}. Ctrl-C stops it.")
    command = ["-m", "dagster", "dev", "-m", "pipelines.definitions", "--host", "127.0.0.1", "--port", str(port)]
    variables = {PROJECT_VARIABLE: str(loaded.folder), "DAGSTER_HOME": str(home), "PYTHONUTF8": "1"}
    os.execve(sys.executable, [sys.executable, *command], os.environ | variables)
