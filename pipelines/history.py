"""What a night asks of Dagster's record: which steps have nothing to do, and which runs are old enough to go."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import dagster as dg

from assets.learning import LESSON
from assets.stage import FILES_TAG, files_version
from ner_core.stages.track import Track
from pipelines.steps import TRACK_TAG, Step

# Every step runs at least this often. So an upgraded segmenter reaches quiet domains, and no stale mark rests on a
# run that is old enough to be pruned.
_TRUSTED = timedelta(days=7)
_KEPT = timedelta(days=30)
_PRUNED_A_NIGHT = 500


def _data_version(record: dg.EventLogRecord | None) -> str | None:
    event = record and record.asset_materialization
    return (event.tags or {}).get("dagster/data_version") if event else None


class History:
    """The record as it stands now. Answers are kept, so make a new one after any run."""

    def __init__(self, instance: dg.DagsterInstance) -> None:
        self._instance = instance
        self._latest = cache(self._fetch)

    def _fetch(self, key: dg.AssetKey, partition: str | None, before: int | None = None) -> dg.EventLogRecord | None:
        wanted = dg.AssetRecordsFilter(key, [partition] if partition else None, before_storage_id=before)
        return next(iter(self._instance.fetch_materializations(wanted, limit=1).records), None)

    def _recent(self, key: dg.AssetKey, partition: str | None) -> dg.AssetMaterialization | None:
        record = self._latest(key, partition)
        recent = record and time.time() - record.timestamp < _TRUSTED.total_seconds()
        return record.asset_materialization if record and recent else None

    def _unchanged(self, key: dg.AssetKey, partition: str | None, read_at: int | None) -> bool:
        now = self._latest(key, partition)
        if now is None or read_at is None:
            return False
        then = self._latest(key, partition, read_at + 1) if now.storage_id > read_at else now
        return _data_version(now) == _data_version(then)

    def has_learned(self, step: Step, lesson: str) -> bool:
        """Whether all of a learning step was made from these very inputs."""
        events = (self._recent(step.keys[0], key) for key in step.partitions or [""])
        return all(event and event.metadata.get(LESSON) == dg.MetadataValue.text(lesson) for event in events)

    def is_fresh(self, step: Step, assets: Mapping[dg.AssetKey, dg.AssetsDefinition]) -> bool:
        """Whether one domain's assets passed their checks, and their files, settings and inputs are as they were."""
        (domain,) = step.partitions
        for key in step.keys:
            event = self._recent(key, domain)
            tags = (event and event.tags) or {}
            made_from = dg.DataProvenance.from_tags(tags)
            if not (event and made_from and FILES_TAG in tags):
                return False
            # In a project that was moved or copied, the record speaks of files elsewhere.
            path = Path(str(event.metadata["path"].value))
            if not path.is_relative_to(step.track.paths.root) or tags[FILES_TAG] != files_version(path):
                return False
            if made_from.code_version != assets[key].code_versions_by_key[key]:
                return False
            for need in assets[key].dependency_keys:
                partition = domain if need in assets and assets[need].partitions_def else None
                if not self._unchanged(need, partition, made_from.input_storage_ids.get(need)):
                    return False
        return True


def prune_runs(instance: dg.DagsterInstance, track: Track) -> None:
    """Delete the old runs of a track's nights. Runs that people started in the UI stay, as do other projects'."""
    old = dg.RunsFilter(tags={TRACK_TAG: str(track.paths.root)}, updated_before=datetime.now(UTC) - _KEPT)
    for run_id in instance.get_run_ids(old, limit=_PRUNED_A_NIGHT):
        instance.delete_run(run_id)
        # SQLite storage has a file for each run, which Dagster empties but leaves.
        if file_of := getattr(instance.event_log_storage, "path_for_shard", None):
            Path(file_of(run_id)).unlink(missing_ok=True)
