"""One request at a time to a host, with a pause between, for all processes and machines that share a folder."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from ner_core.crawl.faults import StopError
from ner_core.store.files import read_json, write_json


class Pace:
    """Machines' clocks differ, so the pause is never read off another's clock: whoever follows another waits it all."""

    def __init__(self, folder: Path, host: str, delay: float, max_wait: float) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.delay = delay
        self._host = host
        self._max_wait = max_wait
        self._path = folder / f"{quote(host, safe='')}.json"
        self._lock = FileLock(self._path.with_suffix(".lock"))
        self._me = uuid.uuid4().hex
        self._ready_at = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until a request may be made, and keep all others waiting until the block ends."""
        time.sleep(max(0.0, self._ready_at - time.monotonic()))  # outside the lock, so that others get a turn
        with self._lock:
            last = read_json(self._path) if self._path.exists() else None
            if last:
                self._obey(last["not_before"])
                if last["by"] != self._me:
                    time.sleep(min(max(self.delay, last["delay"]), max(self.delay, self._max_wait)))
            if not last or (last["by"], last["delay"]) != (self._me, self.delay):
                self._note(not_before=0)
            try:
                yield
            finally:
                self._ready_at = time.monotonic() + self.delay

    def hold_off(self, seconds: float) -> None:
        """During a turn: keep everyone away from the host for this long, in later crawls too."""
        self._note(not_before=time.time() + seconds)

    def slow_to(self, delay: float) -> None:
        """Between turns: lengthen the pause, the one under way included."""
        self._ready_at += max(0.0, delay - self.delay)
        self.delay = max(delay, self.delay)

    def _note(self, not_before: float) -> None:
        write_json(self._path, {"by": self._me, "delay": self.delay, "not_before": not_before})

    def _obey(self, not_before: float) -> None:
        wait = not_before - time.time()
        if wait > self._max_wait:
            moment = datetime.fromtimestamp(not_before, UTC)
            raise StopError(f"{self._host} asked, with Retry-After, for no requests until {moment:%Y-%m-%d %H:%M} UTC.")
        time.sleep(max(0.0, wait))
