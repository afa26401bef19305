"""Where a model and the dev labels differ, and in what way."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ner_core.corpus.records import Record, Span
from ner_core.learn.evaluation import score

_SHOWN = 300
_MARGIN = 150  # characters kept around the mentions of a longer sentence


class Piece(NamedTuple):
    text: str
    label: str = ""
    differs: bool = False


def _pieces(record: Record, other: Record) -> list[Piece]:
    pieces, read, agreed = [], 0, {span[:3] for span in other.spans}
    for span in [*record.spans, None]:
        between = record.text[read : span.start if span else None]
        pieces.append(Piece(between if len(between) <= 2 * _MARGIN else f"{between[:_MARGIN]} … {between[-_MARGIN:]}"))
        if span:
            pieces.append(Piece(record.text[span.start : span.end], span.label, span[:3] not in agreed))
            read = span.end
    return pieces


def _kinds(gold: Sequence[Span], guess: Sequence[Span]) -> Counter[str]:
    """Each label that the model did not reproduce, and each of its mentions that touches no label."""
    found = {span[:2]: span.label for span in guess}
    guessed, labelled = ({at for span in spans for at in range(span.start, span.end)} for spans in (guess, gold))
    kinds = Counter("not in the labels" for span in guess if labelled.isdisjoint(range(span.start, span.end)))
    for span in gold:
        if span[:2] not in found:
            kinds["missed" if guessed.isdisjoint(range(span.start, span.end)) else "wrong ends"] += 1
        elif found[span[:2]] != span.label:
            kinds["wrong type"] += 1
    return kinds


def dev_mistakes(dev: Sequence[Record], found: Sequence[Record]) -> dict[str, Any]:
    """The scores by type, the totals by kind of mistake, and the first sentences that the model gets wrong."""
    pairs = zip(dev, found, strict=True)
    wrong = [(gold, guess) for gold, guess in pairs if [s[:3] for s in gold.spans] != [s[:3] for s in guess.spans]]
    kinds = [_kinds(gold.spans, guess.spans) for gold, guess in wrong]
    shown = [
        (list(of_one), _pieces(gold, guess), _pieces(guess, gold))
        for of_one, (gold, guess) in zip(kinds[:_SHOWN], wrong, strict=False)
    ]
    totals = sum(kinds, Counter[str]()).most_common()
    return {
        "scores": score(dev, found).to_json(),
        "sentences": len(dev),
        "wrong": len(wrong),
        "kinds": totals,
        "mistakes": shown,
    }
