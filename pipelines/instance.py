"""The project's own Dagster instance, for commands that record runs in it."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import dagster as dg

from ner_core.errors import EvertagError, plain_faults
from ner_core.stages.findings import Finding
from pipelines.project import Project

# Where Dagster keeps its SQLite files, and what is gone with each.
_DATABASES = {
    "history/runs.db": "The list of earlier runs starts anew.",
    "history/runs/index.db": "The assets' history starts anew.",
    "schedules/schedules.db": "Turn the schedule on again.",
}


def _is_damaged(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.OperationalError:  # a lock or a full disk, which Dagster will meet too
        return False
    except sqlite3.DatabaseError:
        return True
    return False


def mend_home(project: Project) -> list[Finding]:
    """Set aside any of Dagster's databases that is damaged. No table or model depends on them."""
    home, findings = project.dagster_home(), []
    for name, loss in _DATABASES.items():
        if (database := home / name).exists() and _is_damaged(database):
            aside = f"damaged-{datetime.now(UTC):%Y%m%d-%H%M%S}"
            for file in database.parent.glob(f"{database.name}*"):  # with its journal
                if "damaged-" not in file.name:
                    file.rename(file.with_name(f"{file.name}.{aside}"))
            message = f"{database} was damaged, and is set aside as {database.name}.{aside}. {loss}"
            findings.append(Finding("alert", "", project.folder.name, message))
    return findings


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    home = project.dagster_home()
    try:
        with plain_faults():
            instance = dg.DagsterInstance.from_config(str(home))
    except EvertagError:
        raise
    except Exception as error:  # of YAML, Dagster or the database's driver
        raise EvertagError(f"The Dagster instance in {home} cannot be opened: {error}") from error
    with instance:
        yield instance


def execute(job: dg.JobDefinition, instance: dg.DagsterInstance, ops: Mapping[str, Any] = {}) -> None:
    """Run a job in this process, as a run that the UI shows like any other."""
    run_config = {"ops": dict(ops), "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    try:
        job.execute_in_process(run_config, instance)
    except dg.Failure as failure:
        raise EvertagError(failure.description) from failure
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
