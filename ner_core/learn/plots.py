"""Line plots of scores, for the UI and the docs."""

from collections.abc import Mapping
from pathlib import Path


def plot_lines(path: Path, lines: Mapping[str, Mapping[int, float]], across: str, up: str) -> None:
    """Scores are from 0 to 1, and are shown out of 100."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 3), layout="constrained")
    axes = figure.subplots()
    for name, points in lines.items():
        axes.plot(list(points), [100 * value for value in points.values()], marker="o", label=name)
    axes.set(xlabel=across, ylabel=up)
    axes.locator_params(axis="x", integer=True)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)
