"""Stored files: each carries a format version and is written whole or not at all."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ner_core.errors import DamagedError, EvertagError

FORMAT_VERSION = 1
PARTIAL_SUFFIX = ".partial"


def _draft_of(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")


def _flush(file: Path) -> None:
    with file.open("rb") as handle:
        os.fsync(handle.fileno())


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write to, which replaces `path` only if the block ends well."""
    draft = _draft_of(path)
    try:
        yield draft
        _flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield a draft folder, which becomes `path` only if the block ends well. `path` must be absent or empty."""
    draft = _draft_of(path)
    draft.mkdir()
    try:
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                file.chmod(draft.stat().st_mode & 0o666)  # safetensors makes its files private, whatever the umask
                _flush(file)
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove(path: Path) -> None:
    """A file or a folder, if it is there. A folder is renamed first, so that half of one is never taken for a whole."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path.rename(_draft_of(path)))
    else:
        path.unlink(missing_ok=True)


def check_format(found: object, path: Path) -> None:
    if found != FORMAT_VERSION:
        raise EvertagError(
            f"{path} has format version {found}, and this evertag reads version {FORMAT_VERSION}. "
            "If a newer evertag wrote it, upgrade."
        )


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT_VERSION, **content}, ensure_ascii=False, indent=1), "utf-8")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as error:
        raise DamagedError(path, str(error)) from error
    check_format(content.pop("format", None), path)
    return content


def read_if_there(path: Path) -> dict[str, Any]:
    return read_json(path) if path.exists() else {}


def fingerprint(*parts: Any) -> str:
    """A short version string for any JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()[:16]
