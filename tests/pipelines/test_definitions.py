import os
import subprocess
import sys

import dagster as dg
import pytest
import yaml

from pipelines import build_definitions
from pipelines.project import create_project


def test_the_shipped_tracks_load_without_torch_and_write_nothing(tmp_path):
    code = """
import sys, dagster
from pipelines.definitions import defs
dagster.Definitions.validate_loadable(defs)
assert not {"torch", "underthesea_core"} & set(sys.modules)
print(*(spec.key.to_user_string() for spec in defs.resolve_all_asset_specs()))
"""
    variables = {name: value for name, value in os.environ.items() if name != "EVERTAG_PROJECT"}
    keys = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=variables, text=True).split()
    names = ["pages", "documents", "sentences", "pool", "dictionary", "labels", "candidate", "champion", "entities"]
    assert {f"{track}/{name}" for track in ("relics", "news") for name in names} <= set(keys)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("demo", [False, True])
def test_a_new_project_starts_nothing_by_itself(tmp_path, demo):
    project = create_project(tmp_path, demo)
    defs = build_definitions(tmp_path)
    assert [schedule.default_status for schedule in defs.schedules] == [dg.DefaultScheduleStatus.STOPPED]
    assert not any(sensor.has_jobs for sensor in defs.sensors)
    assert not any(spec.automation_condition for spec in defs.resolve_all_asset_specs())
    assert yaml.safe_load((project.dagster_home() / "dagster.yaml").read_text())["telemetry"] == {"enabled": False}


def test_the_schedule_skips_while_a_night_is_running(tmp_path):
    project = create_project(tmp_path, demo=True)
    (schedule,) = build_definitions(tmp_path).schedules
    with project.tracks["news"].lock("night"):
        assert isinstance(schedule(dg.build_schedule_context()), dg.SkipReason)
    assert isinstance(schedule(dg.build_schedule_context()), dg.RunRequest)
