"""The systems that benchmarks/peers.py compares. Each module has `load` and, if it is trained here, `train`."""

from collections.abc import Callable, Sequence
from typing import Any

from ner_core import Record, Span

Tag = Callable[[Sequence[str]], list[Record]]


def records_of(rows: Sequence[dict[str, Any]]) -> list[Record]:
    """The records that crossed between processes as `Record.to_json`."""
    return [Record(row["text"], [Span(**span) for span in row["spans"]]) for row in rows]
