"""Every model that a track has trained, and which of them is in use.

The champion is a link, replaced in one step, so it loads at every moment. Writers hold the track's `models` lock.
"""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ner_core.store.files import read_if_there, read_json, whole_folder, write_json
from ner_core.store.paths import TrackPaths
from ner_core.store.versions import remove_folder
from ner_core.tagging.tagger import Tagger


def _now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass(frozen=True)
class Model:
    version: str
    registered: str
    recipe: str
    inputs: dict[str, str]  # the versions of the track's tables, and of the recipe's own stages, that made it
    scores: dict[str, Any] | None = None  # on the dev set that it was last scored on
    promoted: str | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Registry:
    paths: TrackPaths

    def folder(self, version: str) -> Path:
        return self.paths.models / version

    def _entry(self, version: str) -> Path:
        return self.paths.models / f"{version}.json"

    def model(self, version: str) -> Model:
        return Model(**read_json(self._entry(version)))

    def models(self) -> list[Model]:
        """Newest first."""
        found = [self.model(folder.name) for folder in self.paths.models.glob("[!.]*/")]
        return sorted(found, key=lambda model: model.registered, reverse=True)

    def amend(self, version: str, **changes: Any) -> None:
        model = self.model(version)
        if (amended := replace(model, **changes)) != model:
            write_json(self._entry(version), asdict(amended))

    def register(self, folder: Path, recipe: str, inputs: Mapping[str, str]) -> str:
        """Keep a copy of a trained model, and make it the candidate."""
        tagger = Tagger.load(folder)
        version = tagger.version
        if not self.folder(version).exists():
            model = Model(version, _now(), recipe, {**tagger.card["inputs"], **inputs})
            write_json(self._entry(version), asdict(model))
            with whole_folder(self.folder(version)) as draft:
                shutil.copytree(folder, draft, dirs_exist_ok=True)
        self._set_role("candidate", version)
        return version

    def remove(self, version: str) -> None:
        remove_folder(self.folder(version))
        self._entry(version).unlink()

    def _roles(self) -> dict[str, str | None]:
        return read_if_there(self.paths.models / "roles.json")

    def _set_role(self, role: str, version: str | None) -> None:
        if self._roles().get(role) != version:
            write_json(self.paths.models / "roles.json", self._roles() | {role: version})

    @property
    def candidate(self) -> str | None:
        return self._roles().get("candidate")

    @property
    def pinned(self) -> str | None:
        return self._roles().get("pinned")

    def pin(self, version: str | None) -> None:
        self._set_role("pinned", version)

    @property
    def champion(self) -> str | None:
        return self.paths.champion.readlink().name if self.paths.champion.is_symlink() else None

    def crown(self, version: str) -> None:
        if version == self.champion:
            return
        self.amend(version, promoted=_now(), refusal=None)
        link = self.paths.champion.with_name(".champion")
        link.unlink(missing_ok=True)
        # Relative, so that the data folder can be moved or mounted elsewhere.
        link.symlink_to(self.folder(version).relative_to(link.parent), target_is_directory=True)
        link.replace(self.paths.champion)
