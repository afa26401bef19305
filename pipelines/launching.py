"""Sends a night's work through the instance's queue and launcher, so that domains spread over its workers."""

import time
from collections.abc import Sequence

import dagster as dg

from assets.adapter import plain_failures
from assets.options import option_fields, options_of
from assets.witness import DagsterWitness, tell
from ner_core.stages.engine import Engine
from ner_core.stages.plan import Plan
from ner_core.stages.stage import Phase, SiteOpener
from pipelines.night import WORK_OF, Batch
from pipelines.runs import track_tag

QUEUE_TAG = "dagster-celery/queue"
NIGHT_TAG = "evertag/night_run"
_POLL_SECONDS = 0.5


def _job_name(plan: Plan, phase: Phase) -> str:
    return f"{plan.track.name}_{phase}"


def phase_job(plan: Plan, phase: Phase, open_site: SiteOpener) -> dg.JobDefinition:
    """The job that a night launches for one batch."""

    @dg.op(name=f"{_job_name(plan, phase)}_steps", config_schema={"steps": [[str]], **option_fields()})
    def work(context: dg.OpExecutionContext) -> None:
        with plain_failures():
            engine = Engine(plan, options_of(context.op_config, open_site), DagsterWitness(plan, context))
            batch = Batch(engine, phase, [plan.step(*names) for names in context.op_config["steps"]])
            engine.take_failures(step for step in plan.steps() if step not in batch.steps)
            batch.work()
        if failures := [f"{step}: {engine.failed[step]}" for step in batch.steps if step in engine.failed]:
            raise dg.Failure("\n".join(failures), allow_retries=False)

    @dg.job(name=_job_name(plan, phase), description=f"A night's work of {WORK_OF[phase]}. The night launches it.")
    def job() -> None:
        work()

    return job


class RunLauncher:
    """Dagster has no public call by which one run starts another, so this class alone uses its inner ones."""

    def __init__(self, context: dg.OpExecutionContext, training_queue: str | None) -> None:
        self._context, self._instance, self._training_queue = context, context.instance, training_queue

    def __call__(self, batches: Sequence[Batch]) -> None:
        launched: dict[str, Batch] = {}
        try:
            for batch in batches:
                if any(map(batch.engine.is_due, batch.steps)):
                    launched[self._submit(batch)] = batch
            while launched:
                time.sleep(_POLL_SECONDS)
                for run in self._instance.get_runs(dg.RunsFilter(run_ids=list(launched))):
                    if run.is_finished:
                        self._take_in(run, launched.pop(run.run_id))
        finally:
            for run_id in launched:
                self._instance.run_coordinator.cancel_run(run_id)

    def _take_in(self, run: dg.DagsterRun, batch: Batch) -> None:
        """Say in the night's own log what the run did."""
        engine, track = batch.engine, batch.engine.plan.track
        engine.take_failures(engine.plan.steps())
        if not (run.is_success or engine.failed.keys() & set(batch.steps)):
            engine.fail(batch.steps[0], f"Run {run.run_id[:8]} was killed or cancelled.")
        for step in batch.steps:
            receipt = engine.ledger.receipt(step)
            if step in engine.failed:
                tell(self._context, f"{track.name}/{step}: {engine.failed[step]}")
            elif receipt and receipt.run == run.run_id:
                tell(self._context, f"{track.name}/{step}: {receipt.result.summary}")

    def _submit(self, batch: Batch) -> str:
        night, plan = self._context.run, batch.engine.plan
        origin, code_origin = night.remote_job_origin, night.job_code_origin
        assert origin is not None and code_origin is not None
        job = self._context.repository_def.get_job(_job_name(plan, batch.phase))
        options = {name: value for name, value in self._context.op_config.items() if name in option_fields()}
        steps = [[step.stage.name, step.partition] for step in batch.steps]
        tags = {NIGHT_TAG: night.run_id, **track_tag(plan.track, "work")}
        tags |= {"evertag/domain": batch.steps[0].partition} if batch.steps[0].partition else {}
        tags |= {QUEUE_TAG: self._training_queue} if self._training_queue and batch.phase == "learn" else {}
        run = self._instance.create_run_for_job(
            job,
            run_config={"ops": {f"{job.name}_steps": {"config": options | {"steps": steps}}}},
            tags=tags,
            remote_job_origin=origin.repository_origin.get_job_origin(job.name),
            job_code_origin=code_origin.repository_origin.get_job_origin(job.name),
        )
        # The queue's daemon brings its own workspace when it launches the run.
        self._instance.submit_run(run.run_id, workspace=None)  # type: ignore[arg-type]
        tell(self._context, f"{plan.track.name}/{batch.steps[0]} and on: launched as run {run.run_id}")
        return run.run_id
