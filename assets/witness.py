"""Tells Dagster what an engine does, so that whatever a run makes is recorded as that asset."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import dagster as dg

from assets.files import FILES_READ_BY
from assets.keys import DATA_VERSION_TAG, key_of, latest_event
from assets.metadata import metadata_of_result
from ner_core.errors import EvertagError
from ner_core.stages.engine import Witness
from ner_core.stages.plan import Plan
from ner_core.stages.result import Result
from ner_core.stages.stage import Stage, Step

# A result is recorded again after this long, so that no stale mark rests on a run that is old enough to be pruned.
_REMEMBERED = timedelta(days=7)
_log = logging.getLogger("evertag")


def read_keys(plan: Plan, stage: Stage) -> list[dg.AssetKey]:
    names = [read.name for read in plan.read_stages(stage)]
    names += [FILES_READ_BY[stage.name].__name__] if stage.name in FILES_READ_BY else []
    return [key_of(plan.track, name) for name in names]


def check_outcomes(stage: Stage, result: Result) -> list[dict[str, Any]]:
    return [
        {
            "check_name": name,
            "passed": bool(result.checks[name].passed),
            "description": result.checks[name].message,
            "severity": dg.AssetCheckSeverity.ERROR if kind.level == "error" else dg.AssetCheckSeverity.WARN,
            "metadata": {"a failure is": kind.level},
        }
        for name, kind in stage.checks.items()
    ]


def tell(context: dg.OpExecutionContext, message: str) -> None:
    """In the run's log, and on the terminal."""
    context.log.info(message)
    _log.info("%s", message)


@dataclass
class DagsterWitness(Witness):
    plan: Plan
    context: dg.OpExecutionContext
    own: Step | None = None  # the asset that the run is of, which Dagster records itself

    def __post_init__(self) -> None:
        self.run = self.context.run_id

    @cached_property
    def _recent_runs(self) -> set[str]:
        return set(self.context.instance.get_run_ids(dg.RunsFilter(created_after=datetime.now(UTC) - _REMEMBERED)))

    def remembers(self, run: str) -> bool:
        return run in self._recent_runs

    def progress(self, step: Step, message: str) -> None:
        tell(self.context, f"{self.plan.track.name}/{step}: {message}")

    def failed(self, step: Step, reason: str, error: Exception) -> None:
        if step != self.own:
            track, is_bug = self.plan.track, not isinstance(error, EvertagError)
            self.context.log.error(f"{track.name}/{step}: {reason}", exc_info=error if is_bug else None)
            key, partition = key_of(track, step.stage.name), step.partition or None
            self.context.log_event(dg.AssetObservation(key, "It failed.", {"failure": reason}, partition))

    def made(self, step: Step, result: Result) -> None:
        self.progress(step, result.summary)
        if step == self.own:
            return
        key, partition = key_of(self.plan.track, step.stage.name), step.partition or None
        tags = {DATA_VERSION_TAG: result.version, **self._provenance(step.stage)}
        self.context.log_event(dg.AssetMaterialization(key, None, metadata_of_result(result), partition, tags))
        for outcome in check_outcomes(step.stage, result):
            evaluation: Any = dg.AssetCheckEvaluation(key, partition=partition, **outcome)  # which its hints leave out
            self.context.log_event(evaluation)

    def _provenance(self, stage: Stage) -> dict[str, str]:
        """The tags that Dagster gives an asset's own run, from which the UI tells what is stale."""
        tags = {"dagster/code_version": self.plan.ways[stage], "dagster/data_version_is_user_provided": "true"}
        for key in read_keys(self.plan, stage):
            number, version = latest_event(self.context.instance, key)
            tags[f"dagster/input_data_version/{key.to_user_string()}"] = version or "INITIAL"
            tags[f"dagster/input_event_pointer/{key.to_user_string()}"] = str(number or "NULL")
        return tags
