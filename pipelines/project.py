"""A project: a folder with evertag.yaml, its data and its Dagster home."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ner_core.errors import EvertagError, check_known
from ner_core.stages.sources import Source
from ner_core.stages.track import Track
from ner_core.store.files import whole_file, whole_folder
from ner_core.store.paths import TrackPaths
from pipelines.config import ProjectConfig, read_config

if TYPE_CHECKING:
    from ner_core.stages.plan import Plan

CONFIG_NAME = "evertag.yaml"
PROJECT_VARIABLE = "EVERTAG_PROJECT"
_TEMPLATES = Path(__file__).parent / "templates"
_STARTER = Path(__file__).parent / "demo" / "starter"


@dataclass(frozen=True)
class Project:
    folder: Path
    config: ProjectConfig

    @cached_property
    def tracks(self) -> dict[str, Track]:
        data = self.folder / self.config.data
        return {name: Track(config, TrackPaths(data, name)) for name, config in self.config.tracks.items()}

    @cached_property
    def plans(self) -> dict[str, Plan]:
        from ner_core.stages.all_stages import plan_of  # commands that only read a project start sooner without it

        return {name: plan_of(track) for name, track in self.tracks.items()}

    def chosen(self, name: str | None) -> list[Track]:
        """The named track, or all of them."""
        check_known("track", [name] if name else [], list(self.tracks))
        return [self.tracks[name]] if name else list(self.tracks.values())

    def dagster_home(self) -> Path:
        """Made on first use, so that a project copied without it does not get Dagster's telemetry."""
        home = self.folder / self.config.dagster_home
        if not (home / "dagster.yaml").exists():
            _copy(_TEMPLATES / "dagster.yaml", home / "dagster.yaml")
        return home

    @contextmanager
    def open_site(self, source: Source) -> Iterator[str | None]:
        """In a demo project, the sample site stands in for a built-in one while it is crawled."""
        if not (self.config.demo and isinstance(source.site, str)):
            yield None
            return
        from pipelines.demo.server import SampleSites

        with SampleSites() as sites:
            yield sites.urls[source.site]


def _copy(template: Path, target: Path) -> None:
    with whole_file(target) as draft:
        shutil.copyfile(template, draft)


def load_project(folder: Path) -> Project:
    folder = folder.expanduser().resolve()
    if not (folder / CONFIG_NAME).is_file():
        raise EvertagError(
            f"{folder} has no {CONFIG_NAME}. Name a project's folder with --project, or make one with `evertag init`."
        )
    return Project(folder, read_config(folder / CONFIG_NAME, folder))


def shipped_project() -> Project:
    """The tracks of `evertag init`, with their data under the working directory."""
    return Project(Path.cwd(), read_config(_TEMPLATES / "project.yaml", _STARTER.parent))


def create_project(folder: Path, demo: bool) -> Project:
    for taken in (folder / CONFIG_NAME, folder / _STARTER.name):
        if taken.exists():
            raise EvertagError(f"{taken} already exists. Name another folder.")
    with whole_folder(folder / _STARTER.name) as draft:
        shutil.copytree(_STARTER, draft, dirs_exist_ok=True, copy_function=shutil.copyfile)
    _copy(_TEMPLATES / ("demo.yaml" if demo else "project.yaml"), folder / CONFIG_NAME)
    project = load_project(folder)
    project.dagster_home()
    return project
