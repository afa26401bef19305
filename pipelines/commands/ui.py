import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from pipelines.commands.shared import ProjectOption, say


def ui(project: ProjectOption = Path(), port: Annotated[int, typer.Option(min=1, max=65535)] = 3000) -> None:
    """Serve Dagster's web UI on loopback, with the daemon that runs the schedule and backfills."""
    from pipelines.project import PROJECT_VARIABLE, load_project

    loaded = load_project(project)
    home = loaded.dagster_home()
    # Dagster imports from its working directory, and a project may well hold a folder named `assets`.
    os.chdir(home)
    # A shell that starts a command with & makes it ignore SIGINT, which is how Dagster stops its own children.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    say(f"Starting the UI at http://127.0.0.1:{port}. Ctrl-C stops it.")
    command = ["-m", "dagster", "dev", "-m", "pipelines.definitions", "--host", "127.0.0.1", "--port", str(port)]
    variables = {PROJECT_VARIABLE: str(loaded.folder), "DAGSTER_HOME": str(home), "PYTHONUTF8": "1"}
    os.execve(sys.executable, [sys.executable, *command], os.environ | variables)
