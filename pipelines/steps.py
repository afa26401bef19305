"""A step is one Dagster run of some of a track's assets. This module runs steps here, in this process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import dagster as dg

from assets.factory import track_graph
from assets.stage import key_of
from ner_core.stages.findings import Finding
from ner_core.stages.track import Track
from pipelines.project import Project

# Marks a run whose process held the track's night lock, so that whoever holds it next knows the run is dead.
HOLDER_TAG = "evertag/night_of"
TRACK_TAG = "evertag/track"  # on every run of a night, wherever it takes place
QUEUE_TAG = "dagster-celery/queue"
_EVENTS = dg.DagsterEventType


@dataclass(frozen=True)
class Step:
    track: Track
    assets: Sequence[str]
    partitions: Sequence[str] = ()  # one key, or a range of them
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # run config, by asset
    queue: str | None = None  # of Celery's workers

    @property
    def keys(self) -> list[dg.AssetKey]:
        return [key_of(self.track, name) for name in self.assets]

    @property
    def tags(self) -> dict[str, str]:
        tags = {TRACK_TAG: str(self.track.paths.root)} | ({QUEUE_TAG: self.queue} if self.queue else {})
        if len(self.partitions) < 2:
            return tags | ({"dagster/partition": self.partitions[0]} if self.partitions else {})
        first, *_, last = self.partitions
        return tags | {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}

    @property
    def run_config(self) -> dict[str, Any]:
        ops = {
            key.to_python_identifier(): {"config": dict(self.options[name])}
            for name, key in zip(self.assets, self.keys, strict=True)
            if self.options.get(name)
        }
        return {"ops": ops, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}

    def place(self, asset: str) -> str:
        return f"{self.track.name}/{asset}" + (f"[{self.partitions[0]}]" if len(self.partitions) == 1 else "")


@dataclass
class StepResult:
    made: set[str] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)
    interrupted: bool = False


class Runner(Protocol):
    instance: dg.DagsterInstance

    def run(self, steps: Sequence[Step]) -> list[StepResult]:
        """Run steps that do not depend on each other, in any order or all at once, and wait for them."""


def result_of(step: Step, instance: dg.DagsterInstance, run_id: str) -> StepResult:
    """Read from the event log, so that it is the same wherever the run took place."""
    result = StepResult()

    def found(level: str, asset: str, message: str) -> None:
        result.findings.append(Finding(level, step.track.name, step.place(asset), message))

    kinds = {_EVENTS.ASSET_MATERIALIZATION, _EVENTS.ASSET_CHECK_EVALUATION, _EVENTS.STEP_FAILURE}
    for entry in instance.all_logs(run_id, of_type=kinds):
        event = entry.get_dagster_event()
        data: Any = event.event_specific_data
        if event.event_type == _EVENTS.ASSET_MATERIALIZATION:
            result.made.add(data.materialization.asset_key.path[-1])
        elif event.event_type == _EVENTS.ASSET_CHECK_EVALUATION and not data.passed:
            found(data.metadata["level"].value, data.asset_key.path[-1], data.description)
        elif event.event_type == _EVENTS.STEP_FAILURE:
            cause = data.error.cause or data.error
            result.interrupted |= cause.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt")
            asset = (event.step_key or "").removeprefix(f"{step.track.name}__")
            mendable = data.user_failure_data and data.user_failure_data.description
            found("error", asset, mendable or f"{cause.message.strip()} (run {run_id[:8]} has the traceback)")
    if not result.made.issuperset(step.assets) and not any(finding.level == "error" for finding in result.findings):
        found("error", step.assets[0], f"Run {run_id[:8]} was killed or cancelled.")
    return result


class LocalRunner:
    """Runs steps one after another in this process, as runs that the UI shows like any other."""

    def __init__(self, project: Project, instance: dg.DagsterInstance) -> None:
        self.instance = instance
        self._assets = {name: track_graph(track, project.open_site) for name, track in project.tracks.items()}

    def run(self, steps: Sequence[Step]) -> list[StepResult]:
        return [self._run(step) for step in steps]

    def _run(self, step: Step) -> StepResult:
        run = dg.materialize(
            self._assets[step.track.name],
            selection=step.keys,
            instance=self.instance,
            run_config=step.run_config,
            tags=step.tags | {HOLDER_TAG: str(step.track.paths.root)},
            raise_on_error=False,  # a failed asset must not stop those that do not need it
        )
        result = result_of(step, self.instance, run.run_id)
        if result.interrupted:  # which raise_on_error=False would swallow
            raise KeyboardInterrupt
        return result
