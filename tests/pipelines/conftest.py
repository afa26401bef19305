import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest
import yaml

from ner_core.store.registry import Registry
from pipelines.cli import main
from pipelines.demo.server import SampleSites
from pipelines.instance import open_runner
from pipelines.night import Scope, run_night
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
        project = self.project
        with open_runner(project) as runner:
            return run_night(project, runner, Scope(**scope))

    def instance(self):
        return dg.DagsterInstance.from_config(str(self.project.dagster_home()))

    def latest(self, asset, partition=None):
        """The metadata of the last materialisation of one of the relics track's assets."""
        wanted = dg.AssetRecordsFilter(dg.AssetKey(["relics", asset]), asset_partitions=partition and [partition])
        with self.instance() as instance:
            (record,) = instance.fetch_materializations(wanted, limit=1).records
        return {name: value.value for name, value in record.asset_materialization.metadata.items()}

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
        del config["demo"], config["tracks"]["news"]
        config["tracks"]["relics"]["sources"][0]["overrides"] = {"base_url": sites.urls["chnmuseum"]}
    return copy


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
