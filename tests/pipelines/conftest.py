import json
import shutil
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import dagster as dg
import pandas as pd
import pytest
import yaml

from assets.adapter import track_assets
from ner_core import EvertagError
from ner_core.stages.engine import Engine
from ner_core.stages.stage import Options
from ner_core.store.registry import Registry
from pipelines.cli import main
from pipelines.demo.server import SampleSites
from pipelines.instance import execute
from pipelines.jobs import night_job
from pipelines.project import create_project, load_project

TINY = {"recipe": "fast", "settings": {"training": {"max_steps": 60, "checks": 1}}}


@dataclass
class Workbench:
    """A demo project on disk, and the things that tests do to one."""

    folder: Path

    @property
    def project(self):
        return load_project(self.folder)

    @property
    def relics(self):
        return self.project.tracks["relics"]

    @property
    def registry(self):
        return Registry(self.relics.paths)

    @contextmanager
    def config(self):
        file = self.folder / "evertag.yaml"
        config = yaml.safe_load(file.read_bytes())
        yield config
        file.write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")

    def night(self, **scope):
        """As `evertag run`. Returns the findings."""
        findings = []
        with self.instance() as instance, suppress(EvertagError):
            execute(night_job(self.project, findings), instance, {"night": {"config": {"retag_limit": None, **scope}}})
        return findings

    def update(self, *steps, **options):
        """Bring steps such as "labels" or "entities[news]" up to date, with no Dagster. Returns the last result."""
        engine = Engine(self.project.plans["relics"], Options(**options))
        return [engine.update(engine.plan.step(*step.rstrip("]").split("["))) for step in steps][-1]

    def materialize(self, *assets, partition=None, **options):
        """As the UI does."""
        keys = [dg.AssetKey(["relics", name]) for name in assets]
        graph = track_assets(self.project.plans["relics"], self.project.open_site)
        with self.instance() as instance:
            return dg.materialize(graph, selection=keys, instance=instance, partition_key=partition, **options)

    def made_since(self, moment):
        """The assets of the relics track that Dagster has recorded, as "labels" or "entities[news]"."""
        keys = [dg.AssetKey(["relics", name]) for name in self.project.plans["relics"].by_name]
        with self.instance() as instance:
            found = [
                instance.fetch_materializations(dg.AssetRecordsFilter(k, after_timestamp=moment), 99) for k in keys
            ]
        records = [record for one in found for record in one.records]
        return {one.asset_key.path[1] + (f"[{one.partition_key}]" if one.partition_key else "") for one in records}

    def instance(self):
        return dg.DagsterInstance.from_config(str(self.project.dagster_home()))

    def latest(self, asset, partition=None):
        """The metadata of the last materialisation of one of the relics track's assets."""
        wanted = dg.AssetRecordsFilter(dg.AssetKey(["relics", asset]), asset_partitions=partition and [partition])
        with self.instance() as instance:
            (record,) = instance.fetch_materializations(wanted, limit=1).records
        return {name: value.value for name, value in record.asset_materialization.metadata.items()}

    def poison_labels(self):
        """Every mention gets another type's label."""
        file = self.relics.config.labels.train[0]
        file.write_text(
            file.read_text("utf-8").replace("CRN", "?").replace("UL", "CRN").replace('"?"', '"UL"'), "utf-8"
        )

    def entities(self):
        return pd.read_parquet(self.relics.paths.all_entities)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo after its first run, with a small recipe. Tests only read it."""
    bench = Workbench(create_project(tmp_path_factory.mktemp("demo"), demo=True).folder)
    with bench.config() as config:
        for track in config["tracks"].values():
            track.update(TINY)
    assert bench.night() == []
    return bench


@pytest.fixture
def sites():
    with SampleSites() as served:
        yield served


@pytest.fixture
def bench(demo, sites, tmp_path):
    """A copy of the demo's relics track to change. It crawls `sites`."""
    copy = Workbench(shutil.copytree(demo.folder, tmp_path / "project", symlinks=True))
    with copy.config() as config:
        del config["demo"], config["tracks"]["news"], config["tracks"]["gazette"]
        config["tracks"]["relics"]["sources"][0]["overrides"] = {"base_url": sites.urls["chnmuseum"]}
    return copy


@pytest.fixture
def webhook(bench):
    """The bodies that the project's webhook has been sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = []
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        with bench.config() as config:
            config["night"] = {"webhook": f"http://127.0.0.1:{server.server_port}/hook"}
        yield server.bodies
        server.shutdown()


@pytest.fixture
def evertag(capsys):
    """Run a command in this process. Returns its output, or with `fails` its error message."""

    def run(*arguments, fails=False):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert bool(ended.value.code) is fails, (ended.value.code, err)
        return f"{err}{ended.value.code}" if fails else out

    return run
