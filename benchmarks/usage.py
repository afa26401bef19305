"""What this process has used so far."""

import os
from pathlib import Path


def cpu_seconds() -> float:
    """With those of the helper processes that have ended."""
    return sum(os.times()[:4])


def peak_megabytes() -> int:
    """Linux only. `ru_maxrss` would start from the parent's peak."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) >> 10
