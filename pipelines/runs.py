"""Keeping Dagster's list of a track's runs true, and short."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from ner_core.stages.track import Track

_KEPT = timedelta(days=30)
_PRUNED_A_NIGHT = 500
_UNDER_WAY = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


def track_tag(track: Track, role: str) -> dict[str, str]:
    """The folder tells the track from one of the same name in another project."""
    return {f"evertag/{role}/{track.name}"[:63]: str(track.paths.root)}


def claim_run(context: dg.OpExecutionContext, track: Track) -> None:
    """For the holder of the track's night lock. Any earlier holder is dead, and would fill a slot of the run queue."""
    tag = track_tag(track, "night")
    for run in context.instance.get_runs(dg.RunsFilter(tags=tag, statuses=_UNDER_WAY)):
        if run.run_id != context.run_id:
            context.instance.report_run_failed(run, "Its process was killed. The next run took up its work.")
    context.instance.add_run_tags(context.run_id, tag)


def mark_as_cancelled(context: dg.OpExecutionContext) -> None:
    """Dagster takes Ctrl-C for a failure, unless it was asked to stop the run first."""
    run = context.instance.get_run_by_id(context.run_id)
    if run and run.status == dg.DagsterRunStatus.STARTED:
        context.instance.report_run_canceling(run)


def prune_runs(instance: dg.DagsterInstance, tracks: Iterable[Track]) -> None:
    """Delete the old runs of the tracks' nights. Runs of single assets stay, as do other projects'."""
    for tag in (track_tag(track, role) for track in tracks for role in ("night", "work")):
        old = dg.RunsFilter(tags=tag, updated_before=datetime.now(UTC) - _KEPT)
        for run_id in instance.get_run_ids(old, limit=_PRUNED_A_NIGHT):
            instance.delete_run(run_id)
            # SQLite storage has a file for each run, which Dagster empties but leaves.
            if file_of := getattr(instance.event_log_storage, "path_for_shard", None):
                Path(file_of(run_id)).unlink(missing_ok=True)
