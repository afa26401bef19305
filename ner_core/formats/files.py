"""Which files a path stands for."""

from collections.abc import Iterator
from pathlib import Path

from ner_core.errors import EvertagError

# What editors, archivers and file managers leave beside the user's files.
_LITTER_PREFIXES = (".", "~$", "__macosx", "thumbs.db", "desktop.ini")
_NOTES = {"readme", "license", "licence"}


def suffix_of(path: Path) -> str:
    """The file's kind, such as `.jsonl` for `A.JSONL.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def children_of(folder: Path) -> list[Path]:
    """What a folder holds, in name order, without hidden files, editors' backups and a README."""
    return sorted(
        child
        for child in folder.iterdir()
        if not (name := child.name.lower()).startswith(_LITTER_PREFIXES)
        and not name.endswith("~")
        and child.stem.lower() not in _NOTES
    )


def files_in(path: Path) -> Iterator[Path]:
    """The file itself, or every file below a folder."""
    yield from _walk(path, set())


def _walk(path: Path, seen: set[Path]) -> Iterator[Path]:
    if not path.exists():
        raise EvertagError(f"{path} does not exist.")
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in seen:  # links may form a loop
        seen.add(real)
        for child in children_of(path):
            yield from _walk(child, seen)


def domain_of(file: Path, root: Path) -> str | None:
    """The first-level subfolder of `root` that holds the file."""
    parts = file.relative_to(root).parts
    return parts[0] if len(parts) > 1 else None
