"""Results as Markdown."""

from collections.abc import Iterable, Mapping, Sequence

from ner_core import Record
from ner_core.learn.evaluation import Interval, score


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as it comes. A float is a score from 0 to 1."""
    print(f"\n### {title}\n\n| {' | '.join(head)} |\n|---{'|---:' * (len(head) - 1)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, Interval):
        return f"{100 * value.difference:+.1f} ({100 * value.low:+.1f} to {100 * value.high:+.1f})"
    return f"{100 * value:.1f}" if isinstance(value, float) else str(value)


def by_type(title: str, gold: list[Record], runs: Mapping[str, list[Record]]) -> None:
    """Each run's predictions may be those of several seeds, end to end."""
    labels = sorted({span.label for record in gold for span in record.spans})
    scores = {name: score(gold * (len(found) // len(gold)), found) for name, found in runs.items()}
    rows = [(name, *(one.by_type[label].f1 for label in labels), one.macro_f1, one.f1) for name, one in scores.items()]
    table(title, ["model", *labels, "mean of types", "F1"], rows)
