"""Standard input that stays open, as when another program sends a line and waits for the answer."""

import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from select import select

STDIN = Path("-")
_FIRST_PAUSE, _PAUSE = 0.2, 0.002  # seconds; the first block decides the format, so it is waited for longer


def is_piped(path: Path) -> bool:
    return path == STDIN and not sys.stdin.buffer.seekable()


def _pauses(seconds: float) -> bool:
    return not select([sys.stdin], [], [], seconds)[0]


def arriving_blocks(size: int) -> Iterator[bytes]:
    read = sys.stdin.buffer.read1  # type: ignore[union-attr]
    first = more = read(size)
    while more and len(first) < size and not (b"\n" in first and _pauses(_FIRST_PAUSE)):
        first += (more := read(size))
    yield first
    if more:
        yield from iter(lambda: read(size), b"")


class PipedLines(Iterator[str]):
    def __init__(self, batches: Iterator[list[str]]) -> None:
        self._batches = batches
        self.arrived = deque(next(batches, ()))

    def __next__(self) -> str:
        if not self.arrived:
            self.arrived.extend(next(self._batches))
        return self.arrived.popleft()

    @property
    def paused(self) -> bool:
        """Whether asking for more would wait for the sender."""
        return not any(self.arrived) and _pauses(_PAUSE)
