"""What the user supplies: labels and dictionaries. Their files are watched, so that an edit marks them as stale."""

from pathlib import Path

import dagster as dg

from assets.stage import key_of, stage_asset
from ner_core.errors import EvertagError
from ner_core.stages.dictionary import update_dictionary
from ner_core.stages.labels import update_labels
from ner_core.stages.sources import listing_version
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint

_DATA_VERSION_TAG = "dagster/data_version"


def _watched(track: Track) -> dict[str, tuple[Path, ...]]:
    labels = track.config.labels
    return {
        "label_files": (*labels.train, *labels.dev, *labels.test),
        "dictionary_files": tuple(source.file for source in track.config.dictionaries if source.file),
    }


def file_specs(track: Track) -> list[dg.AssetSpec]:
    return [
        dg.AssetSpec(
            key_of(track, name),
            description=f"The {name.replace('_', ' ')} that evertag.yaml names.",
            group_name=track.name,
            metadata={"paths": [str(path) for path in paths]},
        )
        for name, paths in _watched(track).items()
    ]


def file_changes(track: Track, instance: dg.DagsterInstance) -> list[dg.AssetMaterialization]:
    """An event for each set of files that differs from when the instance last heard of it."""
    changes = []
    for name, paths in _watched(track).items():
        try:
            version = listing_version(paths)
        except (EvertagError, OSError):
            version = "unreadable"
        key = key_of(track, name)
        seen = [record.asset_materialization for record in instance.fetch_materializations(key, limit=1).records]
        if not any(last and (last.tags or {}).get(_DATA_VERSION_TAG) == version for last in seen):
            changes.append(dg.AssetMaterialization(key, tags={_DATA_VERSION_TAG: version}))
    return changes


def input_assets(track: Track) -> list[dg.AssetsDefinition]:
    config, segmented = track.config, track.config.learning_recipe.segmented

    @stage_asset(
        track,
        "dictionary",
        phase="corpus",
        needs=["dictionary_files"],
        settings_version=fingerprint(config.language, config.dictionaries),
    )
    def dictionary(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """Typed entries from catalogues and word lists. Segmentation keeps them whole, and the tagger sees them."""
        return update_dictionary(track)

    @stage_asset(
        track,
        "labels",
        phase="corpus",
        needs=["label_files", "dictionary"] if segmented else ["label_files"],
        settings_version=fingerprint(config.language, config.labels, segmented and config.segmenter),
    )
    def labels(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """The train and dev sentences, checked. A train sentence that is also in dev or test is left out."""
        return update_labels(track)

    return [dictionary, labels]
