import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

DEPLOY = Path(__file__).parents[2] / "deploy"
START_A_RUN = """
from dagster_celery.make_app import make_app
backend = make_app().backend
backend.mark_as_started("run")
print(backend.client.ttl(backend.get_key_for_task("run")))
"""


def test_redis_keeps_a_runs_state_for_weeks(machine, tmp_path):
    machine.require(find_spec("dagster_celery"), "The `celery` extra")
    redis, port = machine.require(shutil.which("redis-server"), "Redis"), machine.free_port()
    machine.start("redis", [redis, "--bind", "127.0.0.1", "--port", port, "--save", ""], cwd=tmp_path)
    machine.until(lambda: "Ready to accept" in machine.log("redis"))
    variables = os.environ | {"EVERTAG_REDIS_URL": f"redis://127.0.0.1:{port}/0"}
    seconds = subprocess.check_output([sys.executable, "-B", "-c", START_A_RUN], cwd=DEPLOY, env=variables)
    assert int(seconds) > 50 * 86_400
