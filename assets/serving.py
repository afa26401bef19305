"""The model in use, and what it finds."""

import dagster as dg

from assets.stage import CheckKind, domain_partitions, options_of, stage_asset
from ner_core.stages.entities import update_entities
from ner_core.stages.gate import update_champion
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint


def serving_assets(track: Track) -> list[dg.AssetsDefinition]:
    @stage_asset(
        track, "champion", phase="serving", needs=["candidate"], settings_version=fingerprint(track.config.gate)
    )
    def champion(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """The model in use: the pinned version, else the last candidate that passed the gate."""
        return update_champion(track)

    @stage_asset(
        track,
        "entities",
        phase="serving",
        needs=["sentences", "champion"],
        partitions=domain_partitions(track),
        checks={
            "steady_mention_rate": CheckKind("New text has about as many mentions as earlier text.", "alert"),
            "tagged_by_champion": CheckKind("No document is waiting to be retagged after a promotion.", "notice"),
        },
        config_schema={
            "retag_limit": dg.Field(int, is_required=False, description="Retag at most this many old documents.")
        },
    )
    def entities(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """A row for each mention, with its document, address, offsets, label, score and model."""
        return update_entities(track, context.partition_key, options_of(context).get("retag_limit"))

    return [champion, entities]
