"""Trains or times one system in a process of its own, which the peers' own interpreter can run.

Usage: NAME train|time MODEL. It reads a job as JSON from standard input, which names a file for the result.
"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmarks.contenders import Tag, records_of
from benchmarks.usage import peak_megabytes

_SECONDS = 6  # of tagging, for each system
_SHORTEST_PASS = 2000  # characters


def _speed(tag: Tag, texts: list[str]) -> float:
    """Characters a CPU second in the best pass. Each reads new text, and more of it, while time and text last."""
    start, size, speed, seconds = 0, _SHORTEST_PASS // len(texts[0]) + 1, 0.0, 0.0
    while start < len(texts) and seconds < _SECONDS / 3:
        began, part = time.process_time(), texts[start : start + size]
        tag(part)
        seconds = time.process_time() - began
        speed, start, size = max(speed, sum(map(len, part)) / seconds), start + size, 3 * size
    return speed


def main() -> None:
    name, action, model = sys.argv[1:4]
    system, job = import_module(f"benchmarks.contenders.{name}"), json.load(sys.stdin)
    if action == "train":
        seconds = system.train(
            records_of(job["train"]), records_of(job["dev"]), job["lang"], Path(model), job["epochs"]
        )
        result = {"seconds": seconds}
    else:
        tag = system.load(Path(model), job["lang"])
        result = {"found": [one.to_json() for one in tag(job["scored"])], "speed": _speed(tag, job["texts"])}
        result["megabytes"] = peak_megabytes()
    Path(job["out"]).write_text(json.dumps(result), "utf-8")


if __name__ == "__main__":
    main()
