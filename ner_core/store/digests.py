"""Telling a stored file that is as it was written from one that was cut or changed."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ner_core.errors import DamagedError
from ner_core.store.files import file_digest, fingerprint, read_if_there, write_json

DIGESTS = "digests.json"


def _files_of(path: Path) -> dict[str, Path]:
    """A file, or all those in a folder, by their names within it. File managers leave hidden ones of their own."""
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    return {file.relative_to(path).as_posix(): file for file in files if file.is_file()}


def _digests(path: Path) -> dict[str, str]:
    return {name: file_digest(file) for name, file in _files_of(path).items()}


def content_version(path: Path) -> str:
    return fingerprint(_digests(path))


class Seal(NamedTuple):
    """Of a file or folder. Its content is read again only if its sizes or times have changed, as in a copy."""

    stats: str
    content: str

    @classmethod
    def of(cls, path: Path, earlier: Seal | None = None) -> Seal:
        found = [file.stat() for file in ([path] if path.is_file() else _files_of(path).values())]
        stats = " ".join(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in found)
        return earlier if earlier and earlier.stats == stats else cls(stats, content_version(path))


def write_digests(model: Path) -> None:
    """They travel in the model's folder, so that a copy can be checked wherever it is loaded."""
    write_json(model / DIGESTS, {"files": {name: found for name, found in _digests(model).items() if name != DIGESTS}})


def check_digests(model: Path, unread: Collection[str] = ()) -> None:
    """`unread` names files or subfolders to pass over. A model from before there were digests passes."""
    for name, digest in read_if_there(model / DIGESTS).get("files", {}).items():
        file = model / name
        if name.partition("/")[0] not in unread and not (file.is_file() and file_digest(file) == digest):
            raise DamagedError(file, "it is not as it was written" if file.is_file() else "it is missing")
