"""A track's whole graph."""

import dagster as dg

from assets.corpus import SiteOpener, corpus_assets
from assets.housekeeping import housekeeping_asset
from assets.inputs import file_specs, input_assets
from assets.learning import learning_assets
from assets.results import result_assets
from assets.serving import serving_assets
from ner_core.stages.track import Track


def track_assets(track: Track, open_site: SiteOpener) -> list[dg.AssetsDefinition]:
    """Each asset comes after those it needs. One added with `phase="results"` joins the night by being listed here."""
    return [
        *input_assets(track),
        *corpus_assets(track, open_site),
        *learning_assets(track),
        *serving_assets(track),
        *result_assets(track),
        housekeeping_asset(track),
    ]


def track_graph(track: Track, open_site: SiteOpener) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    """The track's assets, and the user's files that they read."""
    return [*file_specs(track), *track_assets(track, open_site)]
