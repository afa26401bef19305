"""Breaks `evertag run` at random, and checks that the next run gives the tables of an unbroken one.

    python -m benchmarks.faults kill --count 30
    unshare --map-root-user --mount python -m benchmarks.faults full-disk --count 10

The runs are a project's first, and a night that crawls, retrains, promotes, retags and prunes.
"""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import psutil
import yaml

from benchmarks.tables import table
from ner_core import Tagger
from ner_core.store.files import file_digest
from pipelines.demo.server import SampleSites
from pipelines.project import CONFIG_NAME, create_project, load_project

_TEXT = "这件商代兽面纹铜鼎于{}年在河南安阳出土，现藏于中国国家博物馆。"
_DISK_BYTES = 64 << 20


class FaultError(Exception):
    """A promise was broken."""


def start(project: Path) -> subprocess.Popen[str]:
    command = [sys.executable, "-c", "from pipelines.cli import main; main()", "run", "--project", str(project)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, process_group=0)


def finish(project: Path) -> None:
    run = start(project)
    output = run.communicate()[0]
    if run.returncode:
        raise FaultError(f"A run that nothing hindered failed:\n{output}")


def tables_of(project: Path) -> dict[str, str]:
    """Every Parquet file's digest, and the champion."""
    paths = load_project(project).tracks["relics"].paths
    files = (file.relative_to(paths.root) for file in paths.root.rglob("*.parquet"))
    digests = {str(file): file_digest(paths.root / file) for file in files if "/." not in f"/{file}"}
    return digests | {"champion": paths.champion.resolve().name}


def size_of(folder: Path) -> int:
    return sum(file.lstat().st_blocks * 512 for file in folder.rglob("*"))


@dataclass(frozen=True)
class Case:
    name: str
    before: Path
    after: Path  # an unbroken run
    seconds: float  # of CPU


def cases(work: Path, sites: SampleSites) -> Iterator[Case]:
    def unbroken(name: str, before: Path) -> Case:
        after, began = shutil.copytree(before, work / f"{name} after", symlinks=True), sum(os.times()[2:4])
        finish(after)
        return Case(name, before, after, sum(os.times()[2:4]) - began)

    new = create_project(work / "new", demo=True).folder
    track = yaml.safe_load((new / CONFIG_NAME).read_bytes())["tracks"]["relics"]
    track |= {"recipe": "fast", "settings": {"training": {"max_steps": 60, "checks": 1}}, "keep_models": 1}
    track["sources"][0]["overrides"] = {"base_url": sites.urls["chnmuseum"]}
    (new / CONFIG_NAME).write_text(yaml.safe_dump({"tracks": {"relics": track}}), "utf-8")
    yield (first := unbroken("first run", new))

    for year in range(1950, 1962):
        sites.publish("chnmuseum", "news" if year % 2 else "collection", "新入藏", _TEXT.format(year))
    changed = shutil.copytree(first.after, work / "changed", symlinks=True)
    for split in ("train", "dev"):  # other types, on which the champion scores nothing
        file = changed / track["labels"][split]
        file.write_text(file.read_text("utf-8").replace('"label": "', '"label": "NEW_'), "utf-8")
    night = unbroken("promotion", changed)
    if tables_of(night.after)["champion"] == tables_of(first.after)["champion"]:
        raise FaultError("The night was meant to promote a model.")
    yield night


@contextmanager
def champion_in_use(project: Path, loads: list[str]) -> Iterator[None]:
    """Load the champion and tag with it several times a second, from when there is one."""
    link, done = load_project(project).tracks["relics"].paths.champion, Event()

    def use() -> None:
        while not done.wait(0.25):
            if loads or link.is_symlink():
                tagger = Tagger.load(link, 1)
                tagger.tag([_TEXT])
                loads.append(tagger.version)

    with ThreadPoolExecutor(1) as pool:
        using = pool.submit(use)
        try:
            yield
        finally:
            done.set()
        using.result()


def kill(project: Path, case: Case, share: float) -> str | None:
    """Return the killed run's last words, or None if it ended first."""
    run = start(project)
    while run.poll() is None:
        # By the run's CPU time, so that the moments stay spread over its stages on a busy machine.
        if sum(psutil.Process(run.pid).cpu_times()[:2]) >= share * case.seconds:
            os.killpg(run.pid, signal.SIGKILL)
            return "".join(run.communicate()[0].strip().splitlines()[-1:])[:60] or "starting"
        time.sleep(0.02)
    return None


def fill_disk(project: Path, case: Case, share: float) -> str | None:
    """Leave room for a share of what the run writes. Return its complaint, or None if it needed no more."""
    filler, room = project.parent / "filler", int(share * (size_of(case.after) - size_of(case.before)))
    filler.write_bytes(bytes(shutil.disk_usage(project).free - room))
    run = start(project)
    output = run.communicate()[0]
    filler.unlink()
    if not run.returncode:
        return None
    if "Traceback" in output or not re.search("The disk is full|No space left", output):
        raise FaultError(f"With {room:,} bytes free, the message was not clear:\n{output}")
    return f"{room >> 10:,} kB free"


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={_DISK_BYTES}", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def trial(
    case: Case, fault: Callable[[Path, Case, float], str | None], share: float, project: Path
) -> tuple[str, str, str, int, int]:
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(case.before, project, symlinks=True)
    loads: list[str] = []
    with champion_in_use(project, loads):
        if (moment := fault(project, case, share)) is not None:
            finish(project)
    if moment is None:  # only now may the project be removed, since its champion was in use
        return trial(case, fault, share * 0.8, project)
    found, wanted = tables_of(project), tables_of(case.after)
    if differing := sorted(name for name in found | wanted if found.get(name) != wanted.get(name)):
        raise FaultError(f"After a fault in the {case.name} ({moment}), these differ: {differing}")
    return case.name, f"{share:.0%}", moment, len(found) - 1, len(loads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fault", choices=["kill", "full-disk"])
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, fault = random.Random(options.seed), kill if options.fault == "kill" else fill_disk

    def rows(work: Path, project: Path) -> Iterator[tuple[object, ...]]:
        with SampleSites() as sites:
            counts = options.count // 3, options.count - options.count // 3
            for case, count in zip(cases(work, sites), counts, strict=True):
                for slot in range(count):  # one in each equal part of the run
                    yield trial(case, fault, (slot + chance.random()) / count, project)

    head = ["run", "broken at", "where", "identical Parquet files", "champion loads"]
    mounted = small_disk if fault is fill_disk else nullcontext
    with TemporaryDirectory() as work, TemporaryDirectory() as disk, mounted(Path(disk)):
        table(options.fault, head, rows(Path(work), Path(disk) / "project"))


if __name__ == "__main__":
    main()
