"""Outputs that models learn from. Each version is a folder that never changes, named after its content."""

import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from ner_core.store.digests import content_version
from ner_core.store.files import read_if_there, remove, whole_folder, write_json


@dataclass(frozen=True)
class Versions:
    """Readers need no lock. Writers hold their stage's."""

    folder: Path

    def current(self) -> Path | None:
        """The version that was published last."""
        name = read_if_there(self.folder / "current.json").get("version")
        return self.folder / name if name and (self.folder / name).is_dir() else None

    def publish(self, write: Callable[[Path], None]) -> Path:
        incoming = self.folder / ".incoming"
        shutil.rmtree(incoming, ignore_errors=True)
        with whole_folder(incoming) as draft:
            write(draft)
        version = self.folder / content_version(incoming)
        if version.exists() and content_version(version) == version.name:
            shutil.rmtree(incoming)
        else:
            remove(version)
            incoming.rename(version)
        write_json(self.folder / "current.json", {"version": version.name})
        return version

    def prune(self, kept: Collection[str]) -> int:
        """Remove every other version, and say how many went."""
        old = [path for path in self.folder.glob("[!.]*/") if path.name not in kept]
        for folder in old:
            remove(folder)
        return len(old)
