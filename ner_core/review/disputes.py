"""Batches of labels that contradict the rest, as when a tool's types were mixed up or its offsets slipped.

The gate cannot catch these: twenty such sentences cost less than a dev set's noise, and stay in every later model.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Entry, Lang, Record, Span
from ner_core.review.sentence import Sentence

_NO_MENTION, _OTHER_EDGES = "no mention", "a mention with other edges"
_MOST = 0.75  # of a name's uses that settle its type, and of a batch's settled names that make a dispute
_ENOUGH_NAMES = 5  # that are contradicted; fewer are a person's correction of those names
_OUTNUMBERED = 4  # the other sentences must be this many times the batch's, or they might be the wrong ones
_DAY = 24 * 3600
_Readings = Sequence[Sequence[tuple[str, str]]]  # for each sentence, its names and what its labels make of each


class Dispute(NamedTuple):
    sentences: list[Sentence]
    settled_names: int
    contradictions: list[str]

    def __str__(self) -> str:
        return (
            f"{self.sentences[0].file}: {len(self.sentences):,} sentences are not learned from, since they contradict "
            f"the other labels on {len(self.contradictions):,} of {self.settled_names:,} names "
            f"({'; '.join(self.contradictions[:3])}). "
            "Mend them or, if they are right, list the file under labels.trusted."
        )


def _reading(name: Span, record: Record) -> str:
    """What a sentence's labels make of a name that stands in it."""
    for span in record.spans:
        if span.start < name.end and name.start < span.end:
            return span.label if span[:2] == name[:2] else _OTHER_EDGES
    return _NO_MENTION


def _batches(sentences: Sequence[Sentence], trusted: Sequence[Path]) -> Iterator[list[int]]:
    """A file is one, but an export may hold the work of many days."""
    batches = defaultdict(list)
    for place, (_, file, split, review) in enumerate(sentences):
        if split == "train":
            batches[file, max(review.time, 0) // _DAY if review else 0].append(place)
    for (file, _), batch in batches.items():
        if _OUTNUMBERED * len(batch) <= len(sentences) - len(batch) and not any(map(file.is_relative_to, trusted)):
            yield batch


def _by_name(readings: _Readings) -> dict[str, Counter[str]]:
    counts = defaultdict[str, Counter[str]](Counter)
    for name, reading in (pair for own in readings for pair in own):
        counts[name][reading] += 1
    return counts


def _names(records: Sequence[Record], lang: Lang) -> _Readings:
    """Wherever a labelled name stands, labelled or not."""
    names = Dictionary.build((Entry(span.text, "name") for record in records for span in record.spans), lang)
    return [
        [(name.text, _reading(name, record)) for name in found]
        for record, found in zip(records, names.find([record.text for record in records]), strict=True)
    ]


def _endings(records: Sequence[Record], lang: Lang) -> _Readings:
    """The queue prefers names that no label has yet, but a last character such as 馆 tells their type too.

    A last word does not: places and firms are named after people.
    """
    spans = (() if LANGUAGES[lang].spaced else record.spans for record in records)
    return [[(f"…{span.text[-1]}", span.label) for span in own] for own in spans]


def disputes(sentences: Sequence[Sentence], lang: Lang, trusted: Sequence[Path]) -> Iterator[Dispute]:
    """The batches of train that go against most of the names, or endings, whose type the other labels agree on."""
    if not (batches := list(_batches(sentences, trusted))):
        return
    records = [sentence.record for sentence in sentences]
    tests = [(readings, _by_name(readings)) for readings in (_names(records, lang), _endings(records, lang))]
    types = Counter(span.label for record in records for span in record.spans)
    for batch in batches:
        own_types = Counter(span.label for place in batch for span in records[place].spans)
        old_types = (types - own_types).keys()
        covered = old_types - {label for place in batch for label in records[place].uncovered}
        new_types = own_types.keys() - old_types  # a new type takes its names from the old ones
        for readings, overall in tests:
            settled, contradictions = 0, []
            for name, own in _by_name([readings[place] for place in batch]).items():
                others = overall[name] - own
                usual, count = max(others.items(), key=lambda item: item[1], default=("", 0))
                if usual in covered and count >= _MOST * others.total():
                    settled += 1
                    if own.keys().isdisjoint({usual, *new_types}):
                        contradictions.append(f"{name} is {own.most_common(1)[0][0]}, not {usual}")
            if len(contradictions) >= max(_ENOUGH_NAMES, _MOST * settled):
                yield Dispute([sentences[place] for place in batch], settled, contradictions)
                break
