"""Which files a path stands for."""

from collections.abc import Iterator
from pathlib import Path

from ner_core.errors import EvertagError
from ner_core.formats.piped import STDIN

HTML_SUFFIXES = (".html", ".htm", ".shtml", ".xhtml")
# What editors, archivers and file managers leave beside the user's files.
_LITTER_PREFIXES = (".", "~$", "__macosx", "thumbs.db", "desktop.ini")
_LITTER_ENDINGS = ("~", ".bak", ".tmp", ".css", ".js", ".gif", ".ico", ".jpeg", ".jpg", ".png", ".svg", ".webp")
_NOTES = {"readme", "license", "licence"}


def suffix_of(path: Path) -> str:
    """The file's kind, such as `.jsonl` for `A.JSONL.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    """The name without its endings, such as `A` for `A.JSONL.gz`."""
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem


def children_of(folder: Path) -> list[Path]:
    """What a folder holds, in name order, without hidden files, backups, images, a README and a saved page's parts."""
    return sorted(
        child
        for child in folder.iterdir()
        if not (name := child.name.lower()).startswith(_LITTER_PREFIXES)
        and not name.endswith(_LITTER_ENDINGS)
        and child.stem.lower() not in _NOTES
        and not (name.endswith("_files") and any((folder / (child.name[:-6] + end)).exists() for end in HTML_SUFFIXES))
    )


def files_in(path: Path) -> Iterator[Path]:
    """The file itself, or every file below a folder."""
    return iter([path]) if path == STDIN else _walk(path, set())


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
