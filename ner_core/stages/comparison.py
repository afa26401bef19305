"""What changed between two of a track's models."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ner_core.corpus.record_tables import read_records
from ner_core.corpus.records import Record
from ner_core.learn.evaluation import paired_interval, score
from ner_core.review.contender import marked
from ner_core.stages.labels import DEV
from ner_core.stages.pools import pool_sample
from ner_core.stages.scoring import POOL_SAMPLE, contender_of
from ner_core.stages.track import Track
from ner_core.store.versions import Versions


class DevMention(NamedTuple):
    text: str
    label: str
    right: bool | None  # None without a dev set


class Change(NamedTuple):
    """F1 on one slice of dev, with a 95% paired bootstrap interval for second minus first."""

    slice: str
    first: float
    second: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    inputs: dict[str, tuple[str | None, str | None]]  # those that differ
    gained: Counter[DevMention]
    lost: Counter[DevMention]
    changes: list[Change]  # empty without a dev set
    left_out: int  # dev sentences that either model learned


def _only_in(these: Sequence[Record], those: Sequence[Record], gold: Sequence[Record]) -> Counter[DevMention]:
    found: Counter[DevMention] = Counter()
    for index, (this, that) in enumerate(zip(these, those, strict=True)):
        others, right = ({span[:3] for span in record.spans} for record in (that, gold[index] if gold else that))
        found.update(
            DevMention(span.text, span.label, span[:3] in right if gold else None)
            for span in this.spans
            if span[:3] not in others
        )
    return found


def _change(name: str, sides: Sequence[Sequence[Record]], label: str | None = None) -> Change:
    gold, first, second = sides
    before, after = (score(gold, predicted) for predicted in (first, second))
    interval = paired_interval(gold, first, second, label)
    f1s = (before.by_type[label].f1, after.by_type[label].f1) if label else (before.f1, after.f1)
    return Change(name, *f1s, interval.low, interval.high)


def explain(gold: Sequence[Record], first: Sequence[Record], second: Sequence[Record]) -> list[Change]:
    """Overall, by type, and by domain where the labels have domains."""
    sides = (gold, first, second)
    changes = [_change("all", sides)]
    changes += [_change(f"type {label}", sides, label) for label in sorted({s.label for r in gold for s in r.spans})]
    domains = [str(record.extra.get("domain", "")) for record in gold]
    for domain in sorted(set(domains) - {""}):
        within = [[record for record, its in zip(side, domains, strict=True) if its == domain] for side in sides]
        changes.append(_change(f"domain {domain}", within))
    return changes


def compare(track: Track, first: str, second: str) -> Comparison:
    """Compare on the current dev sentences that neither model learned, or without any on a sample of the pools."""
    registry, labels = track.registry, Versions(track.paths.labels).current()
    dev = read_records(labels / DEV) if labels and (labels / DEV).exists() else []
    models = [contender_of(track, version) for version in (first, second)]
    gold, *tagged = marked(dev, *models)
    if not gold:
        tagged = [model.tag(pool_sample(track, POOL_SAMPLE)) for model in models]
    inputs = [{"recipe": model.recipe, **model.inputs} for model in map(registry.model, (first, second))]
    pairs = {name: (inputs[0].get(name), inputs[1].get(name)) for name in inputs[0] | inputs[1]}
    return Comparison(
        inputs={name: pair for name, pair in pairs.items() if pair[0] != pair[1]},
        gained=_only_in(tagged[1], tagged[0], gold),
        lost=_only_in(tagged[0], tagged[1], gold),
        changes=explain(gold, *tagged) if gold else [],
        left_out=len(dev) - len(gold),
    )
