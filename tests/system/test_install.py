"""Installs evertag itself into a new environment. Its dependencies are borrowed from this one, to save minutes."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import replace
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
THEIR_DEFINITIONS = """
import dagster as dg
import pandas as pd
from pipelines import build_definitions

@dg.asset(deps=[dg.AssetKey(["relics", "entities"])])
def mention_count():
    open("count.txt", "w").write(str(len(pd.read_parquet("../demo/data/relics/entities"))))

defs = dg.Definitions.merge(build_definitions("../demo"), dg.Definitions(assets=[mention_count]))
dg.Definitions.validate_loadable(defs)
"""


def run(*command, **options):
    ended = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def pip(python, command, *arguments):
    run(python, "-m", "pip", command, "--no-deps", "--no-index", "--no-build-isolation", *arguments)


def installed(folder, requirement):
    """The files that a new environment gets."""
    venv.create(folder)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    # Folders named in a .pth file do not have their own read, so the checkout's editable install stays out.
    (packages / "borrowed.pth").write_text("\n".join(path for path in sys.path if path.endswith("site-packages")))
    pip(folder / "bin/python", "install", "--ignore-installed", requirement)
    assert run(folder / "bin/python", "-c", "import pipelines; print(pipelines.__file__)", cwd=folder).startswith(
        str(packages)
    )
    files = (file.relative_to(packages) for file in packages.glob("*/**/*") if file.is_file())
    return {str(file) for file in files if file.suffix != ".pyc" and not file.parts[0].endswith(".dist-info")}


@pytest.fixture
def source(tmp_path):
    """A git repository of the work tree as it stands."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    copy = tmp_path / "source"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, copy / name)
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *command, cwd=copy)
    return copy


def test_an_installed_evertag_runs_serves_and_joins_other_definitions(source, museum, tmp_path):
    packages = (source / name for name in ("assets", "ner_core", "pipelines"))
    shipped = {str(file.relative_to(source)) for package in packages for file in package.rglob("*") if file.is_file()}
    assert installed(tmp_path / "from-git", f"git+{source.as_uri()}") == shipped
    pip(sys.executable, "wheel", "--wheel-dir", tmp_path / "dist", source)
    assert installed(tmp_path / "from-wheel", *(tmp_path / "dist").glob("*.whl")) == shipped

    programs = tmp_path / "from-wheel/bin"
    run(programs / "evertag", "init", "--demo", "demo", cwd=tmp_path)
    demo = replace(museum, folder=tmp_path / "demo", command=(programs / "evertag",))
    demo.shrink()
    assert re.search(r"CRN +[一-鿿]+", demo.run(LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"))
    assert "relics/entities" in demo.serve().assets()

    theirs = tmp_path / "theirs"
    theirs.mkdir()
    (theirs / "definitions.py").write_text(THEIR_DEFINITIONS)
    materialize = [programs / "python", "-m", "dagster", "asset", "materialize", "-f", "definitions.py"]
    shutil.copyfile(demo.folder / ".dagster/dagster.yaml", theirs / "dagster.yaml")  # no telemetry
    run(*materialize, "--select", "mention_count", cwd=theirs, env=os.environ | {"DAGSTER_HOME": str(theirs)})
    assert int((theirs / "count.txt").read_text()) == len(demo.table("entities")) > 0
