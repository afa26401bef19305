"""A track's whole graph."""

import dagster as dg

from assets.corpus import SiteOpener, corpus_assets
from assets.housekeeping import housekeeping_asset
from assets.inputs import input_assets
from assets.learning import learning_assets
from assets.serving import serving_assets
from ner_core.track.track import Track


def track_assets(track: Track, open_site: SiteOpener) -> list[dg.AssetsDefinition]:
    """Each asset comes after those it needs. One added with `phase="results"` joins the night by being listed here."""
    return [
        *input_assets(track),
        *corpus_assets(track, open_site),
        *learning_assets(track),
        *serving_assets(track),
        housekeeping_asset(track),
    ]
