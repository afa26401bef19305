"""Locks that the system releases however a process ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def locked(path: Path, if_busy: Callable[[], None]) -> Iterator[None]:
    """If another process holds the lock, call `if_busy`, which may raise, and then wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if_busy()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
