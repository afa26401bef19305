"""One request at a time to a host, with a pause between, for all processes and machines that share a folder."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from ner_core.crawl.faults import StopError
from ner_core.errors import EvertagError
from ner_core.store.files import read_if_there, write_json

LONGEST_HOLD = 30 * 86_400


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
            last = self._last_turn()
            if last:
                self._obey(last)
                if last["by"] != self._me:
                    time.sleep(min(max(self.delay, last["delay"]), max(self.delay, self._max_wait)))
            if not last or (last["by"], last["delay"]) != (self._me, self.delay):
                self.hold_off(0)
            try:
                yield
            finally:
                self._ready_at = time.monotonic() + self.delay

    def hold_off(self, seconds: float) -> None:
        """During a turn: keep everyone away from the host for this long, in later crawls too."""
        not_before = time.time() + seconds if seconds else 0
        write_json(self._path, {"by": self._me, "delay": self.delay, "not_before": not_before, "seconds": seconds})

    def slow_to(self, delay: float) -> None:
        """Between turns: lengthen the pause, the one under way included."""
        self._ready_at += max(0.0, delay - self.delay)
        self.delay = max(delay, self.delay)

    def _last_turn(self) -> dict[str, Any]:
        try:
            return read_if_there(self._path)
        except EvertagError:  # a damaged note is as good as a stranger's
            return {"by": "", "delay": self.delay, "not_before": 0}

    def _obey(self, last: dict[str, Any]) -> None:
        wait = last["not_before"] - time.time()
        if wait > last.get("seconds", LONGEST_HOLD):  # the clock was ahead when this was noted, so count from now
            wait = last.get("seconds", 0)
            self.hold_off(wait)
        if wait > self._max_wait:
            moment = datetime.fromtimestamp(time.time() + wait, UTC)
            raise StopError(f"{self._host} asked, with Retry-After, for no requests until {moment:%Y-%m-%d %H:%M} UTC.")
        time.sleep(max(0.0, wait))
