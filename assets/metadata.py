"""A stage's report as the UI shows it."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import dagster as dg
import pyarrow as pa

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def _cell(value: object) -> str:
    """Crawled text stays text: nothing in it can become a link, an image or another column."""
    text = f"{value:.3f}" if isinstance(value, float) else " ".join(str(value).split())[:120]
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _markdown(table: pa.Table) -> str:
    rows = [table.column_names, ["---"] * table.num_columns, *(map(_cell, row.values()) for row in table.to_pylist())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _value(value: Any) -> Any:
    if isinstance(value, pa.Table):
        return dg.MetadataValue.md(_markdown(value))
    if isinstance(value, Path):
        return dg.MetadataValue.path(value)
    if isinstance(value, str) and "\n" in value:
        return dg.MetadataValue.md(value)
    return dg.MetadataValue.json(value) if isinstance(value, list | tuple | dict) else value


def metadata_of(report: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _value(value) for name, value in report.items()}


def plots_in(folder: Path) -> dict[str, str]:
    """Each PNG as Markdown that holds the picture itself, since the browser cannot read the data folder."""
    return {
        f"plot/{file.stem}": f"![{file.stem}](data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()})\n"
        for file in sorted(folder.glob("*.png"))
    }
