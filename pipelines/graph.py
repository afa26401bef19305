"""A project's Dagster definitions: its tracks' assets, the jobs, the schedule, and the file sensor."""

import dagster as dg

from assets.adapter import track_assets
from assets.files import file_changes
from ner_core.errors import EvertagError
from pipelines.jobs import alerting_if_unready, night_job, update_job
from pipelines.launching import phase_job
from pipelines.night import WORK_OF
from pipelines.project import CONFIG_NAME, Project, load_project


def schedule_of(project: Project, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    settings = project.config.night

    def evertag_nightly() -> dg.RunRequest | dg.SkipReason:
        try:
            if (project.folder / CONFIG_NAME).exists():  # the run will read it anew, and could not say what is wrong
                with alerting_if_unready(project.folder):
                    schedule_of(load_project(project.folder), job)
            for track in project.tracks.values():
                with track.lock("night", wait=False):
                    pass
        except EvertagError as error:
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
    plans, night = project.plans.values(), night_job(project)
    phases = WORK_OF if project.config.night.spread else ()
    return dg.Definitions(
        assets=[asset for plan in plans for asset in track_assets(plan, project.open_site)],
        jobs=[
            night,
            *(update_job(project, track) for track in project.tracks),
            *(phase_job(plan, phase, project.open_site) for plan in plans for phase in phases),
        ],
        schedules=[schedule_of(project, night)],
        sensors=[_file_sensor(project)],
        # A process for each step would cost more than most steps do.
        executor=dg.in_process_executor,
    )
