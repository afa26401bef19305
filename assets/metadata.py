"""A stage's result as the UI shows it."""

import base64
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from ner_core.stages.learning import LearningResult
from ner_core.stages.result import Result

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def _cell(value: object) -> str:
    """Crawled text stays text: nothing in it can become a link, an image or another column."""
    text = f"{value:.3f}" if isinstance(value, float) else " ".join(str(value).split())[:120]
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _markdown(rows: Sequence[Mapping[str, object]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *(map(_cell, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _value(value: Any) -> Any:
    if isinstance(value, Path):
        return dg.MetadataValue.path(value)
    if isinstance(value, str) and "\n" in value:
        return dg.MetadataValue.md(value)
    return dg.MetadataValue.json(value) if isinstance(value, list | tuple | dict) else value


def _plots_in(folder: Path) -> dict[str, str]:
    """Each PNG as Markdown that holds the picture itself, since the browser cannot read the data folder."""
    return {
        f"plot/{file.stem}": f"![{file.stem}](data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()})\n"
        for file in sorted(folder.glob("*.png"))
    }


def metadata_of_result(result: Result) -> dict[str, Any]:
    shown: dict[str, Any] = {"version": result.version, "summary": result.summary.replace("\n", " ")}
    for name, value in result.shown().items():
        is_counts = isinstance(value, dict) and all(isinstance(count, int | float) for count in value.values())
        shown |= {f"{name}/{key}": count for key, count in value.items()} if is_counts else {name: value}
    if result.preview:
        shown["preview"] = _markdown(result.preview)
    if result.path:
        shown |= (_plots_in(result.path) if isinstance(result, LearningResult) else {}) | {"path": result.path}
    return {name: _value(value) for name, value in shown.items()}
