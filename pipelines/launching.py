"""Runs a night's steps through the instance's queue and launcher, so that domains spread over its workers."""

import time
from collections.abc import Sequence

import dagster as dg

from ner_core.errors import EvertagError
from pipelines.steps import Step, StepResult, result_of

_POLL_SECONDS = 0.5


class LaunchingRunner:
    """Dagster has no public call by which one run starts another, so this module alone uses its inner ones."""

    def __init__(self, context: dg.OpExecutionContext) -> None:
        self.instance, self._night = context.instance, context.run
        if self._night.remote_job_origin is None:
            raise EvertagError("`night.spread` needs a night that the schedule or the UI started.")
        self._asset_job = context.repository_def.get_implicit_global_asset_job_def()

    def run(self, steps: Sequence[Step]) -> list[StepResult]:
        run_ids: list[str] = []
        try:
            run_ids.extend(map(self._submit, steps))
            while self._unfinished(run_ids):
                time.sleep(_POLL_SECONDS)
        finally:
            for run_id in self._unfinished(run_ids):
                self.instance.run_coordinator.cancel_run(run_id)
        return [result_of(step, self.instance, run_id) for step, run_id in zip(steps, run_ids, strict=True)]

    def _unfinished(self, run_ids: Sequence[str]) -> list[str]:
        runs = self.instance.get_runs(dg.RunsFilter(run_ids=list(run_ids))) if run_ids else []
        return [run.run_id for run in runs if not run.is_finished]

    def _submit(self, step: Step) -> str:
        origin, code_origin = self._night.remote_job_origin, self._night.job_code_origin
        assert origin is not None and code_origin is not None
        job = self._asset_job.get_subset(asset_selection=set(step.keys))
        run = self.instance.create_run_for_job(
            job,
            run_config=step.run_config,
            tags=step.tags | {"evertag/night_run": self._night.run_id},
            asset_selection=frozenset(step.keys),
            remote_job_origin=origin.repository_origin.get_job_origin(job.name),
            job_code_origin=code_origin.repository_origin.get_job_origin(job.name),
        )
        # The queue's daemon brings its own workspace when it launches the run.
        self.instance.submit_run(run.run_id, workspace=None)  # type: ignore[arg-type]
        return run.run_id
