"""The product as it is deployed: real processes, started by their commands and stopped by their ids."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
import pandas as pd
import psutil
import pytest
import requests
import yaml

from pipelines.demo.server import SampleSites
from pipelines.project import create_project, load_project

PATIENCE = 900  # seconds, for a machine that is busy with other work
EVERTAG = (sys.executable, "-c", "from pipelines.cli import main; main()")
REPOSITORY = {"repositoryLocationName": "pipelines.definitions", "repositoryName": "__repository__"}


class Machine:
    """Starts programs, waits for things to come true, and leaves nothing running."""

    def __init__(self, logs):
        self.logs, self.started = logs, {}

    @staticmethod
    def require(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")
        return found

    @staticmethod
    def free_port():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    def start(self, name, command, **options):
        with (self.logs / f"{name}.log").open("wb") as log:
            self.started[name] = psutil.Popen(
                list(map(str, command)), stdout=log, stderr=log, start_new_session=True, **options
            )

    def log(self, name):
        return (self.logs / f"{name}.log").read_text("utf-8", "replace")

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if time.monotonic() > deadline or any(process.poll() is not None for process in self.started.values()):
                pytest.fail("\n".join(["It never came true.", *(self.log(name)[-3000:] for name in self.started)]))
            time.sleep(0.5)
        return result

    def stop(self):
        while self.started:
            _, process = self.started.popitem()
            strays = []
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                strays = process.children(recursive=True)
                process.terminate()
                process.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            for stray in strays:  # those that left the group
                with suppress(psutil.NoSuchProcess):
                    stray.kill()
            process.wait()


@dataclass
class Ui:
    """`evertag ui`, through the API that its pages use."""

    machine: Machine
    url: str

    def ask(self, query, **variables):
        with requests.Session() as session:
            session.trust_env = False
            answer = session.post(f"{self.url}/graphql", json={"query": query, "variables": variables}).json()
        assert "errors" not in answer, answer
        (result,) = answer["data"].values()
        return result

    def assets(self):
        with suppress(requests.ConnectionError):
            return {"/".join(node["assetKey"]["path"]) for node in self.ask("{assetNodes {assetKey {path}}}")}

    def switch_schedule_on(self):
        query = "mutation($it: ScheduleSelector!) {startSchedule(scheduleSelector: $it) {__typename}}"
        result = self.ask(query, it=REPOSITORY | {"scheduleName": "evertag_nightly"})
        assert result["__typename"] == "ScheduleStateResult"

    def launch_night(self):
        query = "mutation($it: JobOrPipelineSelector!) {launchRun(executionParams: {selector: $it}) {__typename}}"
        assert self.ask(query, it=REPOSITORY | {"jobName": "evertag_night"})["__typename"] == "LaunchRunSuccess"

    def runs(self, **wanted):
        """Oldest first."""
        fields = "runId jobName status startTime endTime tags {key value}"
        query = f"query($it: RunsFilter) {{runsOrError(filter: $it) {{... on Runs {{results {{{fields}}}}}}}}}"
        runs = self.ask(query, it=wanted)["results"][::-1]
        return [run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}} for run in runs]

    def night(self, number):
        """Wait for this night to end."""
        ended = {"pipelineName": "evertag_night", "statuses": ["SUCCESS", "FAILURE", "CANCELED"]}
        return self.machine.until(lambda: self.runs(**ended)[number - 1 :])[0]

    def stale(self):
        """The assets that the UI marks as stale or missing, in any partition."""
        query = "query($key: AssetKeyInput!) {assetNodeOrError(assetKey: $key) {... on AssetNode {marks: %s}}}"
        found = set()
        for node in self.ask("{assetNodes {assetKey {path} isMaterializable isPartitioned}}"):
            field = "staleStatusByPartition" if node["isPartitioned"] else "staleStatus"
            marks = self.ask(query % field, key=node["assetKey"])["marks"]
            if node["isMaterializable"] and set(marks if node["isPartitioned"] else [marks]) != {"FRESH"}:
                found.add(node["assetKey"]["path"][-1])
        return found


@dataclass
class Museum:
    """A project of one small track, which crawls the sample site."""

    folder: Path
    machine: Machine
    command: tuple = EVERTAG

    @property
    def paths(self):
        return load_project(self.folder).tracks["relics"].paths

    @contextmanager
    def config(self):
        file = self.folder / "evertag.yaml"
        config = yaml.safe_load(file.read_bytes())
        yield config
        file.write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")

    def shrink(self):
        with self.config() as config:
            del config["tracks"]["news"], config["tracks"]["gazette"]
            del config["tracks"]["relics"]["objects"]
            config["tracks"]["relics"] |= {"recipe": "fast", "settings": {"training": {"max_steps": 60, "checks": 1}}}

    def run(self, *options, fails=False, **variables):
        command = [*self.command, "run", "--project", self.folder, *options]
        ended = subprocess.run(
            command, cwd=self.folder, env=os.environ | variables, capture_output=True, encoding="utf-8"
        )
        assert bool(ended.returncode) is fails and "Traceback" not in ended.stderr, ended.stderr
        return ended.stderr + ended.stdout

    def serve(self, **variables):
        port = self.machine.free_port()
        command = [*self.command, "ui", "--project", self.folder, "--port", port]
        self.machine.start("ui", command, cwd=self.folder, env=os.environ | variables)
        ui = Ui(self.machine, f"http://127.0.0.1:{port}")
        self.machine.until(ui.assets)
        return ui

    def table(self, name):
        return pd.read_parquet(self.paths.root / name)

    def latest(self, asset):
        with dg.DagsterInstance.from_config(str(self.folder / ".dagster")) as instance:
            return instance.get_latest_materialization_event(dg.AssetKey(["relics", asset]))

    def copy(self, folder):
        return Museum(shutil.copytree(self.folder, folder, symlinks=True), self.machine, self.command)


class TimedRequests(list):
    def __init__(self):
        self.times = []

    def append(self, path):
        self.times.append(time.monotonic())
        super().append(path)


@pytest.fixture
def sites():
    served = SampleSites()
    served.requests = TimedRequests()
    with served:
        yield served


@pytest.fixture
def machine(tmp_path):
    started = Machine(tmp_path)
    yield started
    started.stop()


@pytest.fixture
def museum(tmp_path, sites, machine):
    project = Museum(create_project(tmp_path / "museum", demo=True).folder, machine)
    project.shrink()
    with project.config() as config:
        del config["demo"]
        config["tracks"]["relics"]["sources"][0]["overrides"] = {"base_url": sites.urls["chnmuseum"]}
    return project
