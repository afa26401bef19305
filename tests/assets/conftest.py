import json

import dagster as dg
import pytest

from assets.adapter import track_assets
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.track import Track
from ner_core.store.paths import TrackPaths
from pipelines.project import shipped_project


class Graph:
    """One Chinese track's assets over files, with an instance in memory."""

    def __init__(self, folder, texts, recipe="fast", **config):
        for domain, text in texts.items():
            (folder / "texts" / domain).mkdir(parents=True, exist_ok=True)
            (folder / "texts" / domain / "all.jsonl").write_text(json.dumps({"id": "1", "text": text}))
        config = TrackConfig.checked(language="zh", recipe=recipe, sources={"files": folder / "texts"}, **config)
        self.track = Track(config, TrackPaths(folder / "data", "relics"))
        self.assets = track_assets(plan_of(self.track), shipped_project().open_site)
        self.instance = dg.DagsterInstance.ephemeral()

    def materialize(self, *names, **options):
        selection = [dg.AssetKey(["relics", name]) for name in names]
        return dg.materialize(self.assets, selection=selection, instance=self.instance, **options)


@pytest.fixture
def make_graph(tmp_path):
    return lambda texts, **config: Graph(tmp_path, texts, **config)
