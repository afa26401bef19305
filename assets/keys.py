"""What Dagster calls a track's things."""

import dagster as dg

from ner_core.stages.track import Track

DATA_VERSION_TAG = "dagster/data_version"


def key_of(track: Track, name: str) -> dg.AssetKey:
    return dg.AssetKey([track.name, name])


def latest_event(instance: dg.DagsterInstance, key: dg.AssetKey) -> tuple[int | None, str | None]:
    """The number and data version of the asset's last materialisation."""
    for record in instance.fetch_materializations(key, limit=1).records:
        tags = record.asset_materialization.tags if record.asset_materialization else None
        return record.storage_id, (tags or {}).get(DATA_VERSION_TAG)
    return None, None
