"""The project's own Dagster instance, for commands that record runs in it."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from pipelines.project import Project
from pipelines.steps import LocalRunner


@contextmanager
def open_runner(project: Project) -> Iterator[LocalRunner]:
    with dg.DagsterInstance.from_config(str(project.dagster_home())) as instance:
        yield LocalRunner(project, instance)
