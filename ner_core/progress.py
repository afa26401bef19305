"""Telling the user how long work is going."""

import time
from collections.abc import Callable

Progress = Callable[[str], None]


def now_and_then(progress: Progress, seconds: float = 5) -> Progress:
    """Pass a running count on only every few seconds. Each message costs Dagster a database write."""
    last = time.monotonic()

    def tell(message: str) -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            last = time.monotonic()
            progress(message)

    return tell
