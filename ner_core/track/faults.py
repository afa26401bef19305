"""Faults that the user can mend, told apart from bugs."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from ner_core.errors import EvertagError

# Parquet, SQLite and safetensors each raise an error of their own, which quotes one of these.
_FULL_DISK = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
_SQLITE_CANNOT_WRITE = "disk I/O error"  # all that it says when a full disk leaves no room for its shared memory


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
