"""Projects, Dagster definitions and the command line."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagster import Definitions


def build_definitions(project: str | Path) -> Definitions:
    """The assets, nightly job and schedule of the project in this folder, for a team that already runs Dagster."""
    # Imported here because `evertag tag` passes through this package.
    from pipelines.graph import definitions_of
    from pipelines.project import load_project

    return definitions_of(load_project(Path(project)))
