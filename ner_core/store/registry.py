"""Every model that a track has trained, and which of them is in use.

`roles.json` is the record of the champion. The link `champion` is a view of it, replaced in one step so that it loads
at every moment. Writers hold the track's `models` lock.
"""

import shutil
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ner_core.errors import DamagedError
from ner_core.store.digests import check_digests, content_version
from ner_core.store.files import read_if_there, read_json, remove, whole_folder, write_json
from ner_core.store.paths import TrackPaths

_ROLES = "roles.json"


def _now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass(frozen=True)
class Registration:
    version: str
    registered: str
    recipe: str
    inputs: dict[str, str]  # the versions of the track's tables, and of the recipe's own stages, that made it
    scores: dict[str, Any] | None = None  # on the dev set that it was last scored on
    promoted: str | None = None
    refusal: str | None = None
    test_scores: dict[str, Any] | None = None  # of a champion


@dataclass(frozen=True)
class Registry:
    paths: TrackPaths

    def folder(self, version: str) -> Path:
        return self.paths.models / version

    def _entry(self, version: str) -> Path:
        return self.paths.models / f"{version}.json"

    def kept_tags(self, version: str, careful: bool) -> Path:
        """What the model has said of the sentences that judge it. It can be made again."""
        return self.paths.models / f".{version}.{'careful' if careful else 'quick'}.parquet"

    def discard(self, version: str) -> None:
        """Remove a model, and keep its entry."""
        for path in (self.kept_tags(version, True), self.kept_tags(version, False), self.folder(version)):
            remove(path)

    def model(self, version: str) -> Registration:
        return Registration(**read_json(self._entry(version)))

    def history(self) -> list[Registration]:
        """Newest first, with the models that have been pruned."""
        found = [self.model(file.stem) for file in self.paths.models.glob("[!.]*.json") if file.name != _ROLES]
        return sorted(found, key=lambda model: model.registered, reverse=True)

    def models(self) -> list[Registration]:
        """Newest first."""
        return [model for model in self.history() if self.folder(model.version).is_dir()]

    def amend(self, version: str, **changes: Any) -> None:
        model = self.model(version)
        if (amended := replace(model, **changes)) != model:
            write_json(self._entry(version), asdict(amended))

    def register(self, trained: Path, recipe: str, inputs: Mapping[str, str]) -> None:
        """Keep a copy of a model, whose folder is named after its version, and make it the candidate."""
        version = trained.name
        if not self._entry(version).exists():
            write_json(self._entry(version), asdict(Registration(version, _now(), recipe, dict(inputs))))
        self.keep_copy(trained)
        self._set_role("candidate", version)

    def keep_copy(self, trained: Path) -> None:
        """Copy a model in, unless a whole copy is there already."""
        kept = self.folder(trained.name)
        with suppress(DamagedError):
            if kept.exists():
                return check_digests(kept)
        check_digests(trained)
        remove(kept)
        with whole_folder(kept) as draft:
            shutil.copytree(trained, draft, dirs_exist_ok=True)

    def _roles(self) -> dict[str, str | None]:
        return read_if_there(self.paths.models / _ROLES)

    def _set_role(self, role: str, version: str | None) -> None:
        if self._roles().get(role) != version:
            write_json(self.paths.models / _ROLES, self._roles() | {role: version})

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
        return self._roles().get("champion") or self._linked() or self._promoted_last()

    @property
    def best(self) -> str | None:
        """The best champion so far, which every candidate must keep up with."""
        return self._roles().get("best") or self.champion

    def _linked(self) -> str | None:
        return self.paths.champion.readlink().name if self.paths.champion.is_symlink() else None

    def _promoted_last(self) -> str | None:
        """The first release had no such role, and a copy may have lost the link. It did date every promotion."""
        dated = [(model.promoted, model.version) for model in self.history() if model.promoted]
        return max(dated)[1] if dated else None

    def crown(self, version: str, is_best: bool = False) -> None:
        self._set_role("best", version if is_best else self.best)
        if version != self.champion:
            self.amend(version, promoted=_now(), refusal=None)
        self._set_role("champion", version)
        if version != self._linked() or not self.paths.champion.exists():
            self._link(version)

    def _link(self, version: str) -> None:
        champion, link = self.paths.champion, self.paths.champion.with_name(".champion")
        if champion.is_dir() and not champion.is_symlink():  # a zip, or a copy that follows links
            if content_version(champion) == content_version(self.folder(version)):
                remove(champion)
            else:
                champion.rename(champion.with_name(f"champion.set-aside-{uuid.uuid4().hex[:8]}"))
        link.unlink(missing_ok=True)
        # Relative, so that the data folder can be moved or mounted elsewhere.
        link.symlink_to(self.folder(version).relative_to(link.parent), target_is_directory=True)
        link.replace(champion)
