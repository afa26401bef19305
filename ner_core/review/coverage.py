"""Which types each label file and each task covers. Labels from before a type existed say nothing of it."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ner_core.corpus.layers import not_covering
from ner_core.corpus.records import Record
from ner_core.review.sentence import Sentence
from ner_core.review.settings import LabelFiles

OFFERED = "evertag_types"  # in a task of the review queue. It is JSON in a string, which every export hands back.
_BY_CHANCE = 1e-4  # a file's lack of a type must be less likely than this
_MANY_FILES = 10  # in a folder of more, a file is most likely one document, which may well lack a type


class Gap(NamedTuple):
    """A type that some sentences were taken not to cover."""

    source: Path
    label: str
    sentences: int
    reason: str

    def __str__(self) -> str:
        return f"{self.source}: {self.sentences:,} sentences do not cover {self.label}, since {self.reason}."


class _Batch(NamedTuple):
    """Sentences that were labelled together."""

    source: Path
    stated: frozenset[str] | None  # by the config
    offered: frozenset[str] | None  # by the queue


class _Tally(NamedTuple):
    characters: int
    mentions: Counter[str]

    @classmethod
    def of(cls, records: Sequence[Record]) -> _Tally:
        return cls(sum(len(one.text) for one in records), Counter(s.label for one in records for s in one.spans))


def as_offered(types: Sequence[str]) -> dict[str, str]:
    return {OFFERED: json.dumps(types, ensure_ascii=False)}


def _offered(record: Record) -> frozenset[str] | None:
    with suppress(KeyError, TypeError, ValueError):
        return frozenset(json.loads(record.extra[OFFERED]))
    return None


def _batches(sentences: Sequence[Sentence], files: LabelFiles) -> dict[_Batch, list[int]]:
    """The places of each batch's sentences."""
    read = {sentence.file for sentence in sentences}
    sources = {file: file for file in read}
    for folder in files.paths:
        if len(inside := [file for file in read if file.is_relative_to(folder)]) > _MANY_FILES:
            sources |= dict.fromkeys(inside, folder)
    widest_first = sorted(files.covers.items(), key=lambda item: len(item[0].parts))
    stated = {
        file: _Batch(path, frozenset(types), None)
        for path, types in widest_first
        for file in read
        if file.is_relative_to(path)
    }
    batches = defaultdict(list)
    for place, (record, file, *_) in enumerate(sentences):
        batches[stated.get(file) or _Batch(sources[file], None, _offered(record))].append(place)
    return batches


def _missing_mentions(label: str, own: _Tally, tallies: Collection[_Tally]) -> int:
    """How many mentions of a type the others' rate would give a batch that has none; 0 if that could be chance.

    Its size is measured in characters and in mentions of other types, and the smaller counts: dull text has few of any.
    """
    users = [tally for tally in tallies if tally.mentions[label]]
    count, others = sum(one.mentions[label] for one in users), sum(one.mentions.total() for one in users)
    if not (count and own.mentions):
        return 0
    by_characters = own.characters / sum(one.characters for one in users)
    size = min(by_characters, own.mentions.total() / (others - count)) if others > count else by_characters
    chance = (1 + size) ** -count  # that every mention fell in the others
    return round(count * size) if chance < _BY_CHANCE else 0


def _before_first_use(label: str, tasks: dict[int, Sentence]) -> list[int]:
    """A person may add a type in the labelling tool. It is covered from the time that it was first used."""
    times = {place: task.review.time if task.review else 0 for place, task in tasks.items()}
    used = [times[place] for place, task in tasks.items() if any(span.label == label for span in task.record.spans)]
    first = min(used, default=math.inf)
    return [place for place, time in times.items() if time < first]


def _gaps(sentences: Sequence[Sentence], files: LabelFiles) -> Iterator[tuple[Gap, list[int]]]:
    batches = _batches(sentences, files)
    tallies = {batch: _Tally.of([sentences[place].record for place in own]) for batch, own in batches.items()}
    used = {label for tally in tallies.values() for label in tally.mentions}
    for label in sorted({*used, *files.types}):
        for batch, own in batches.items():
            places, reason = own, ""
            if batch.stated is not None:
                reason = "" if label in batch.stated else "labels.covers says so"
            elif batch.offered is not None:
                places = [] if label in batch.offered else _before_first_use(label, {at: sentences[at] for at in own})
                reason = "the queue did not offer it"
            elif label not in used:
                reason = "no label has that type yet"
            elif not tallies[batch].mentions[label]:
                expected = _missing_mentions(label, tallies[batch], tallies.values())
                reason = f"they never use it, and the other labels' rate would give {expected:,}" if expected else ""
            if places and reason:
                yield Gap(batch.source, label, len(places), reason), places


def with_coverage(sentences: Sequence[Sentence], files: LabelFiles) -> tuple[list[Sentence], list[Gap]]:
    """The sentences, each of which now knows the types that it does not cover, and what was taken to be so."""
    gaps, uncovered = [], defaultdict(list)
    for gap, places in _gaps(sentences, files):
        gaps.append(gap)
        for place in places:
            uncovered[place].append(gap.label)
    marked = list(sentences)
    for place, types in uncovered.items():
        marked[place] = marked[place]._replace(record=not_covering(marked[place].record, types))
    return marked, gaps
