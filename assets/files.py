"""The user's label and dictionary files. They are watched, so that an edit marks their readers as stale."""

import dagster as dg

from assets.keys import DATA_VERSION_TAG, key_of, latest_event
from ner_core.errors import EvertagError
from ner_core.stages.dictionary import dictionary_files
from ner_core.stages.labels import label_files
from ner_core.stages.sources import listing_version
from ner_core.stages.track import Track

FILES_READ_BY = {"labels": label_files, "dictionary": dictionary_files}


def file_specs(track: Track) -> list[dg.AssetSpec]:
    return [
        dg.AssetSpec(
            key_of(track, files_of.__name__),
            description=f"The {files_of.__name__.replace('_', ' ')} that evertag.yaml names.",
            group_name=track.name,
            metadata={"paths": [str(path) for path in files_of(track)]},
        )
        for files_of in FILES_READ_BY.values()
    ]


def file_changes(track: Track, instance: dg.DagsterInstance) -> list[dg.AssetMaterialization]:
    """An event for each set of files that differs from when the instance last heard of it."""
    changes = []
    for files_of in FILES_READ_BY.values():
        try:
            version = listing_version(files_of(track))
        except EvertagError, OSError:
            version = "unreadable"
        if latest_event(instance, key := key_of(track, files_of.__name__))[1] != version:
            changes.append(dg.AssetMaterialization(key, tags={DATA_VERSION_TAG: version}))
    return changes


def report_file_changes(track: Track, instance: dg.DagsterInstance) -> None:
    for change in file_changes(track, instance):
        instance.report_runless_asset_event(change)
