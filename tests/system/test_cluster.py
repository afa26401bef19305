import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import pytest

from pipelines.project import load_project

DEPLOY = Path(__file__).parents[2] / "deploy"
DELAY = 0.15
WORKERS = {"head": "night", "one": "dagster", "two": "dagster,gpu"}


@pytest.fixture
def services(machine):
    """Postgres and Redis of the test's own, as the variables that name them."""
    machine.require(find_spec("dagster_celery") and find_spec("dagster_postgres"), "The `celery` extra")
    redis = machine.require(shutil.which("redis-server"), "Redis")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = Path(machine.require(initdb, "Postgres")).resolve().parent
    # Postgres refuses to run as root, and another user cannot enter pytest's folders.
    with tempfile.TemporaryDirectory() as folder:
        owner = {"user": "nobody" if os.geteuid() == 0 else None, "cwd": folder}
        shutil.chown(folder, owner["user"] or os.geteuid())
        subprocess.run(
            [programs / "initdb", "-D.", "-Uevertag", "-Atrust", "-EUTF8", "--no-sync"],
            check=True,
            stdout=subprocess.DEVNULL,
            **owner,
        )
        port = machine.free_port()
        machine.start("postgres", [programs / "postgres", "-D.", "-h127.0.0.1", f"-p{port}", "-k.", "-F"], **owner)
        machine.until(lambda: subprocess.run([programs / "pg_isready", "-qh127.0.0.1", f"-p{port}"]).returncode == 0)
        redis_port = machine.free_port()
        machine.start("redis", [redis, "--bind", "127.0.0.1", "--port", redis_port, "--save", ""], cwd=folder)
        machine.until(lambda: "Ready to accept" in machine.log("redis"))
        yield {
            "EVERTAG_POSTGRES_URL": f"postgresql+psycopg2://evertag@127.0.0.1:{port}/postgres",
            "EVERTAG_REDIS_URL": f"redis://127.0.0.1:{redis_port}/0",
        }
        machine.stop()


def test_two_workers_share_a_night_and_give_one_machine_s_tables(museum, sites, machine, services, tmp_path):
    alone = museum.copy(tmp_path / "alone")
    alone.run()
    sites.requests.times.clear()

    home = museum.folder / ".dagster"
    for name in ("dagster.yaml", "dagster_celery_config.py"):
        shutil.copyfile(DEPLOY / name, home / name)
    with museum.config() as config:
        config["night"] = {"spread": True, "queue": "night", "training_queue": "gpu"}
        config["tracks"]["relics"]["crawl"]["delay"] = DELAY
    variables = os.environ | services | {"EVERTAG_PROJECT": str(museum.folder), "DAGSTER_HOME": str(home)}
    for name, queues in WORKERS.items():
        options = ["--queues", queues, "--hostname", name, "--concurrency", 1, "--loglevel", "info"]
        command = [sys.executable, "-m", "celery", "--app", "dagster_celery.app", "worker", *options]
        machine.start(name, command, cwd=home, env=variables)
    ui = museum.serve(**services)

    def workers_of(job):
        runs = ui.runs(pipelineName=job)
        tasks = [run["tags"]["dagster-celery/task_id"] for run in runs]
        return sorted(name for name in WORKERS for task in tasks if task in machine.log(name))

    # Both crawls are held back until each has a worker, so that they do compete for the site.
    track = load_project(museum.folder).tracks["relics"]
    with ExitStack() as held:
        for domain in track.domains:
            held.enter_context(track.lock("pages", domain))
        ui.launch_night()
        machine.until(lambda: len(ui.runs(pipelineName="relics_gather", statuses=["STARTED"])) == 2)
    night = ui.night(1)
    assert night["status"] == "SUCCESS", machine.log("head")
    launched = [run for run in ui.runs() if run["runId"] != night["runId"]]
    assert {run["tags"]["evertag/night_run"] for run in launched} == {night["runId"]}
    assert {run["jobName"].partition("_")[0] for run in launched} == {"relics"} and ui.stale() == set()

    assert workers_of("relics_gather") == ["one", "two"]
    assert workers_of("relics_learn") == ["two"]
    assert len(sites.requests.times) > 40
    assert min(later - earlier for earlier, later in pairwise(sites.requests.times)) >= DELAY
    assert museum.paths.champion.resolve().name == alone.paths.champion.resolve().name
    for table in ("documents", "sentences", "entities"):
        assert museum.table(table).equals(alone.table(table))
