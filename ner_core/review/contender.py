"""A model as the gate sees it: what it learned from, and how it does on the sentences that are fair to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Lang, Record
from ner_core.learn.evaluation import on_covered, without_types
from ner_core.review.splits import piece_keys, places_among


def _example(record: Record) -> object:
    return record.text, *record.spans, *record.uncovered


@dataclass(frozen=True)
class Contender:
    version: str
    lang: Lang
    types: frozenset[str]
    inputs: Mapping[str, str]
    train: Sequence[Record]
    tag: Callable[[Sequence[str]], list[Record]]
    recipe: str = ""

    @property
    def is_weak(self) -> bool:
        return "weak_labels" in self.inputs

    @cached_property
    def _learned(self) -> Array:
        return piece_keys(self.train, self.lang)[0]

    def learned_among(self, records: Sequence[Record]) -> set[int]:
        return places_among(records, self._learned, self.lang)

    def learned_beyond(self, other: Contender) -> list[Record]:
        """The sentences that are new or corrected since the other's labels."""
        known = set(map(_example, other.train))
        return [
            record for example, record in {_example(one): one for one in self.train}.items() if example not in known
        ]

    def gain_over(self, other: Contender) -> str:
        """What this model has learned and the other has not, in words."""
        if count := len(self.learned_beyond(other)):
            return f"{count:,} new or corrected sentence{'s' * (count > 1)}"
        changed = {name.partition("/")[0] for name, _ in self.inputs.items() - other.inputs.items()}
        return "new text" if "pool" in changed else "a new dictionary" if "dictionary" in changed else ""

    def is_like(self, other: Contender) -> bool:
        """Whether only labels, text and chance set the two apart."""
        ways = {(model.recipe, model.types, model.is_weak, model.inputs.get("dictionary")) for model in (self, other)}
        return len(ways) == 1


def marked(gold: Sequence[Record], *models: Contender) -> list[list[Record]]:
    """The labels, then each model's tags, on the covered types of the sentences that none of them learned."""
    learned = {place for model in models for place in model.learned_among(gold)}
    unseen = [record for place, record in enumerate(gold) if place not in learned]
    pairs = [on_covered(unseen, model.tag([record.text for record in unseen])) for model in models]
    return [pairs[0][0], *(found for _, found in pairs)]


def fair_to_both(gold: Sequence[Record], old: Contender, new: Contender) -> list[list[Record]]:
    """As `marked`, without the types that the old model was never taught, or that the labels have since dropped."""
    labelled = {span.label for record in gold for span in record.spans}
    unfair = (labelled | old.types | new.types) - (old.types & (labelled | new.types))
    return [[without_types(record, unfair) for record in side] for side in marked(gold, old, new)]
