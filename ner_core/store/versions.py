"""Outputs that models learn from. Each version is a folder that never changes, named after its content."""

import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ner_core.store.files import file_digest, fingerprint, read_if_there, whole_folder, write_json


@dataclass(frozen=True)
class Version:
    folder: Path
    made_from: str  # a fingerprint of the inputs, to tell whether there is anything to do
    report: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.name


@dataclass(frozen=True)
class Versions:
    """Readers need no lock. Writers hold their stage's."""

    folder: Path

    def current(self) -> Version | None:
        pointer = read_if_there(self.folder / "current.json")
        if not pointer or not (self.folder / pointer["version"]).is_dir():
            return None
        return Version(self.folder / pointer["version"], pointer["made_from"], pointer["report"])

    def publish(self, made_from: str, report: dict[str, Any], write: Callable[[Path], None]) -> Version:
        incoming = self.folder / ".incoming"
        shutil.rmtree(incoming, ignore_errors=True)
        with whole_folder(incoming) as draft:
            write(draft)
        folder = self.folder / fingerprint({file.name: file_digest(file) for file in incoming.iterdir()})
        if folder.exists():
            shutil.rmtree(incoming)
        else:
            incoming.rename(folder)
        return self.point_to(Version(folder, made_from, report))

    def point_to(self, version: Version) -> Version:
        pointer = {"version": version.name, "made_from": version.made_from, "report": version.report}
        write_json(self.folder / "current.json", pointer)
        return version

    def prune(self, kept: Collection[str]) -> int:
        """Remove every version but the current one and `kept`, and say how many went."""
        current = self.current()
        wanted = {*kept, current and current.name}
        old = [path for path in self.folder.glob("[!.]*/") if path.name not in wanted]
        for folder in old:
            remove_folder(folder)
        return len(old)


def remove_folder(folder: Path) -> None:
    """Renamed first, so that a half-removed folder is never taken for a whole one."""
    leaving = folder.with_name(".leaving")
    shutil.rmtree(leaving, ignore_errors=True)
    shutil.rmtree(folder.rename(leaving))
