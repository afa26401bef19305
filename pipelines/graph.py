"""A project's Dagster definitions: its tracks' assets, the nightly job and schedule, and the file sensor."""

import dagster as dg

from assets.factory import track_graph
from assets.inputs import file_changes
from ner_core.errors import EvertagError
from ner_core.stages.track import BusyError
from pipelines.launching import LaunchingRunner
from pipelines.night import Scope, run_night
from pipelines.project import Project
from pipelines.steps import QUEUE_TAG, LocalRunner


def _night_job(project: Project) -> dg.JobDefinition:
    settings = project.config.night

    @dg.op
    def night(context: dg.OpExecutionContext) -> None:
        """Starts the night's runs and waits for them."""
        try:
            runner = LaunchingRunner(context) if settings.spread else LocalRunner(project, context.instance)
            findings = run_night(project, runner, Scope(retag_limit=settings.retag_limit), context.run_id)
        except EvertagError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        for finding in findings:
            context.log.warning(str(finding))
        if failures := [str(finding) for finding in findings if finding.level == "error"]:
            raise dg.Failure("\n".join(failures), allow_retries=False)

    @dg.job(executor_def=dg.in_process_executor, tags={QUEUE_TAG: settings.queue} if settings.queue else None)
    def evertag_night() -> None:
        """Crawl what is new and tag it, retrain if enough has changed, gate the new model, and tidy."""
        night()

    return evertag_night


def _schedule(project: Project, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    settings = project.config.night

    def evertag_nightly() -> dg.RunRequest | dg.SkipReason:
        try:
            for track in project.tracks.values():
                with track.lock("night", wait=False):
                    pass
        except BusyError as error:
            return dg.SkipReason(str(error))
        return dg.RunRequest()

    try:
        return dg.schedule(
            settings.cron,
            job=job,
            execution_timezone=settings.timezone,
            default_status=dg.DefaultScheduleStatus.STOPPED,
            description="Runs the night, unless the last one is still going.",
        )(evertag_nightly)
    except dg.DagsterInvalidDefinitionError as error:
        raise EvertagError(f"night.cron: '{settings.cron}' is not a cron line such as '0 2 * * *'.") from error


def _file_sensor(project: Project) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
    def evertag_files(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Marks `labels` and `dictionary` as stale when their files change. It starts no run."""
        changes = [change for track in project.tracks.values() for change in file_changes(track, context.instance)]
        return dg.SensorResult(asset_events=changes)

    return evertag_files


def definitions_of(project: Project) -> dg.Definitions:
    tracks, job = project.tracks.values(), _night_job(project)
    return dg.Definitions(
        assets=[asset for track in tracks for asset in track_graph(track, project.open_site)],
        jobs=[job],
        schedules=[_schedule(project, job)],
        sensors=[_file_sensor(project)],
        # A process for each step would cost more than most steps do.
        executor=dg.in_process_executor,
    )
