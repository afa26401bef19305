"""What this process has used so far."""

import sys
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage


def cpu_seconds() -> float:
    """With those of the helper processes that have ended. `os.times` would round a quick stage to nothing."""
    return sum(used.ru_utime + used.ru_stime for used in map(getrusage, (RUSAGE_SELF, RUSAGE_CHILDREN)))


def peak_megabytes() -> int:
    """Linux only. `ru_maxrss` would start from the parent's peak."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


def log(message: str) -> None:
    print(f"[{cpu_seconds():.0f} CPU s] {message}", file=sys.stderr, flush=True)
