"""Faults that the user can mend, told apart from bugs."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

# Parquet, SQLite and safetensors each raise an error of their own, which quotes one of these.
_FULL_DISK = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
_SQLITE_CANNOT_WRITE = "disk I/O error"  # all that it says when a full disk leaves no room for its shared memory


class EvertagError(Exception):
    """A fault that the user can mend. The message names the bad value and the way out, and needs no traceback."""


class DamagedError(EvertagError):
    def __init__(self, file: Path, cause: str) -> None:
        super().__init__(file, cause)

    def __str__(self) -> str:
        return "{} is damaged: {}".format(*self.args).rstrip(".") + "."


def unknown_name(kind: str, name: object, valid: Collection[str], listed: bool = True) -> str:
    """A message that names the bad value and the nearest valid one."""
    nearest = get_close_matches(str(name).lower(), valid, n=1, cutoff=0.5)
    guess = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"Unknown {kind} '{name}'.{guess}" + (f" Valid here: {', '.join(valid) or 'none'}." if listed else "")


def check_known(kind: str, names: Iterable[str], valid: Collection[str]) -> None:
    for name in names:
        if name not in valid:
            raise EvertagError(unknown_name(kind, name, valid))


@contextmanager
def plain_faults() -> Iterator[None]:
    """Turn a full disk, or a file that cannot be opened, into an `EvertagError`."""
    try:
        yield
    except EvertagError:
        raise
    except Exception as error:
        if any(words in str(error) for words in _FULL_DISK):
            raise EvertagError(
                "The disk is full. Nothing that was stored is lost: free some space and run again."
            ) from error
        if _SQLITE_CANNOT_WRITE in str(error):
            raise EvertagError("The disk is full, or failing. Free some space and run again.") from error
        if isinstance(error, OSError) and error.filename:
            raise EvertagError(f"{error.filename}: {error.strerror}.") from error
        raise
