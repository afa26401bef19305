"""The night, and each track's update, as Dagster jobs."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import dagster as dg

from assets.adapter import plain_failures
from assets.options import option_fields, options_of
from assets.witness import DagsterWitness, tell
from ner_core.errors import EvertagError, plain_faults
from ner_core.stages.engine import Engine
from ner_core.stages.findings import Finding
from ner_core.stages.plan import Plan
from ner_core.stages.track import BusyError
from pipelines.alerts import send_alerts
from pipelines.config import webhook_in
from pipelines.launching import QUEUE_TAG, RunLauncher
from pipelines.night import chosen_domains, run_night
from pipelines.project import CONFIG_NAME, Project

NIGHT_OP = "night"
_log = logging.getLogger("evertag")


def alert(
    webhook: str | None, folder: Path, findings: Sequence[Finding], run_log: logging.Logger | None = None
) -> None:
    if webhook and (refusal := send_alerts(webhook, f"evertag project {folder.name}", findings)):
        for log in filter(None, (_log, run_log)):
            log.warning("%s", refusal)


@contextmanager
def alerting_if_unready(folder: Path, findings: Sequence[Finding] = ()) -> Iterator[None]:
    """Nobody may be watching, so a fault that keeps a night from starting is sent as an alert too."""
    try:
        yield
    except EvertagError as error:
        fault = Finding("error", "", folder.name, f"The run could not start: {error}")
        alert(webhook_in(folder / CONFIG_NAME), folder, [*findings, fault])
        raise


def _conclude(context: dg.OpExecutionContext, summary: str, findings: Sequence[Finding]) -> None:
    for finding in findings:
        context.log.warning(f"{finding.level}: {finding}")
    tell(context, summary)
    context.add_output_metadata({"summary": summary, "findings": [f"{one.level}: {one}" for one in findings]})
    if failures := [str(finding) for finding in findings if finding.level == "error"]:
        raise dg.Failure("\n".join(failures), allow_retries=False)


def _night(project: Project, context: dg.OpExecutionContext, findings: list[Finding]) -> None:
    settings, given = project.config.night, context.op_config
    domains = chosen_domains(project, given.get("track"), given.get("domains", ()))
    options = options_of(given, project.open_site)
    # A night that a command started has no code location to launch runs from.
    spreads = settings.spread and context.run.remote_job_origin is not None
    try:
        with plain_faults():
            launcher = RunLauncher(context, settings.training_queue) if spreads else None
            summary = run_night(project, context, domains, options, findings, launcher)
    except Exception as error:
        if not isinstance(error, BusyError):
            findings.append(Finding("error", "", project.folder.name, f"The run broke off: {error}"))
        raise
    finally:
        alert(settings.webhook, project.folder, findings, context.log)
    _conclude(context, summary, findings)


def night_job(project: Project, findings: list[Finding] | None = None) -> dg.JobDefinition:
    """A caller in this process may pass `findings`, to be filled with the night's."""
    settings = project.config.night
    scope = {
        "track": dg.Field(dg.Noneable(str), is_required=False, description="Only this track."),
        "domains": dg.Field([str], is_required=False, description="Only these domains."),
        **option_fields(defaults={"retag_limit": settings.retag_limit}),
    }

    @dg.op(name=NIGHT_OP, config_schema=scope)
    def night(context: dg.OpExecutionContext) -> None:
        with plain_failures():
            _night(project, context, [] if findings is None else findings)

    @dg.job(executor_def=dg.in_process_executor, tags={QUEUE_TAG: settings.queue} if settings.queue else None)
    def evertag_night() -> None:
        """Crawl what is new and tag it, retrain if enough has changed, gate the new model, and tidy."""
        night()

    return evertag_night


def update_job(project: Project, track: str) -> dg.JobDefinition:
    queue = project.config.night.training_queue

    @dg.op(name=f"update_{track}", config_schema=option_fields(["retag_limit", "allow_shrink"]))
    def update(context: dg.OpExecutionContext) -> None:
        findings: list[Finding] = []
        with plain_failures():
            options = replace(options_of(context.op_config, project.open_site), crawl=False)
            summary = run_night(project, context, chosen_domains(project, track, ()), options, findings)
        _conclude(context, summary, findings)

    @dg.job(
        name=f"{track}_update",
        description=f"Bring {track} up to date with its labels, files, config and stored pages. It crawls nothing.",
        executor_def=dg.in_process_executor,
        tags={QUEUE_TAG: queue} if queue else None,
    )
    def job() -> None:
        update()

    return job


def promotion_job(plan: Plan) -> dg.JobDefinition:
    @dg.op
    def record_champion(context: dg.OpExecutionContext) -> None:
        with plain_failures():
            Engine(plan, witness=DagsterWitness(plan, context)).update(plan.step("champion"))

    @dg.job(name=f"{plan.track.name}_promote")
    def job() -> None:
        record_champion()

    return job
