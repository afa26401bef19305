"""Results as Markdown."""

from collections.abc import Iterable, Sequence

from ner_core.learn.evaluation import Interval


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as it comes. A float is a score from 0 to 1."""
    print(f"\n### {title}\n\n| {' | '.join(head)} |\n|---{'|---:' * (len(head) - 1)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, Interval):
        return f"{100 * value.difference:+.1f} ({100 * value.low:+.1f} to {100 * value.high:+.1f})"
    return f"{100 * value:.1f}" if isinstance(value, float) else str(value)
