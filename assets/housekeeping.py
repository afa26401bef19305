"""The last step of a night."""

from dataclasses import replace

import dagster as dg

from assets.stage import CheckKind, stage_asset
from ner_core.stages.housekeeping import tidy
from ner_core.stages.track import Check, Outcome, Track


def housekeeping_asset(track: Track) -> dg.AssetsDefinition:
    @stage_asset(
        track,
        "housekeeping",
        phase="serving",
        needs=["champion"],
        checks={"night_succeeded": CheckKind("No step or check of the last night failed.", "error")},
    )
    def housekeeping(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """Prunes old models and inputs that nothing refers to. Labels, raw pages and the champion always stay."""
        failures = track.recall("night").get("failures", [])
        check = Check(not failures, "\n".join(failures) or "Nothing failed.")
        return replace(tidy(track, prune_learning=not failures), checks={"night_succeeded": check})

    return housekeeping
