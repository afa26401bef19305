"""The one place where offsets become BIOES tags and tags become offsets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.phrases import Matches
from ner_core.corpus.records import Record
from ner_core.corpus.units import Units

UNKNOWN = "?"  # the label of a stretch that may hold anything; the loss leaves it free
FREE = -1  # the tag of a unit in such a stretch
OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = range(1, 5)
_NEGLIGIBLE = 0.02  # a mention less likely than this is not worth keeping


@dataclass(frozen=True)
class Tagset:
    """Tag 0 is O. Label i has the tags 4i + BEGIN, INSIDE, END and SINGLE."""

    labels: tuple[str, ...]

    def __len__(self) -> int:
        return 4 * len(self.labels) + 1

    @cached_property
    def roles(self) -> Array:
        return np.array([OUTSIDE, *[BEGIN, INSIDE, END, SINGLE] * len(self.labels)])

    @cached_property
    def opens(self) -> Array:
        """Whether each tag may come first, or after one that closes."""
        return np.isin(self.roles, (OUTSIDE, BEGIN, SINGLE))

    @cached_property
    def closes(self) -> Array:
        return np.isin(self.roles, (OUTSIDE, END, SINGLE))

    def legal_steps(self) -> Array:
        """[tags, tags]: whether the row's tag may be followed by the column's."""
        label = (np.arange(len(self)) + 3) // 4
        goes_on = ~self.closes[:, None] & ~self.opens & (label[:, None] == label)
        return goes_on | (self.closes[:, None] & self.opens)

    def located(self, records: Sequence[Record], units: Units) -> Matches:
        numbers = {UNKNOWN: FREE} | {label: number for number, label in enumerate(self.labels)}
        spans = [(owner, s.start, s.end, numbers[s.label]) for owner, r in enumerate(records) for s in r.spans]
        owners, starts, ends, labels = np.array(spans, np.int64).reshape(-1, 4).T
        return Matches(*units.locate(owners, starts, ends), labels)

    def encode(self, records: Sequence[Record], units: Units) -> Array:
        """Each unit's tag. A span that cuts a unit takes all of it, unless an earlier span already has."""
        starts, ends, labels = self.located(records, units)
        starts[1:] = np.maximum(starts[1:], ends[:-1])
        mentions = Matches(starts, ends, labels).where(starts < ends)
        covered, mention, roles = mentions.covered()
        tags = np.zeros(len(units), np.int64)
        tags[covered] = np.where(mentions.rows[mention] == FREE, FREE, 4 * mentions.rows[mention] + roles)
        return tags

    def uncovered(self, records: Sequence[Record]) -> Array:
        """[records, tags]: the tags that a record's O may stand for, since nobody looked for their type."""
        by_label = np.array([[label in record.uncovered for label in self.labels] for record in records], bool)
        return np.pad(by_label.repeat(4, 1), ((0, 0), (1, 0)))

    def decode(self, tags: Array) -> Matches:
        """The mentions in legal tag sequences laid end to end; a mention's row is its label's number."""
        tagged = tags.nonzero()[0]
        starts, lasts = tagged[self.opens[tags[tagged]]], tagged[self.closes[tags[tagged]]]
        return Matches(starts, lasts + 1, (tags[starts] - 1) // 4)

    def encode_soft(self, records: Sequence[Record], units: Units) -> tuple[Array, Array]:
        """Rows of tag probabilities, and each unit's row. Spans may overlap, and each counts for its score."""
        mentions = self.located(records, units)
        scores = np.array([span.score or 1.0 for record in records for span in record.spans], np.float32)
        covered, mention, roles = mentions.covered()
        distinct, places = np.unique(covered, return_inverse=True)
        table, rows = np.zeros((len(distinct) + 1, len(self)), np.float32), np.zeros(len(units), np.int32)
        rows[distinct] = np.arange(len(distinct)) + 1
        np.add.at(table, (places + 1, 4 * mentions.rows[mention] + roles), scores[mention])
        table[:, OUTSIDE] = np.maximum(1 - table.sum(1), 0)
        return table / table.sum(1, keepdims=True), rows

    def decode_soft(self, marginals: Array) -> tuple[Matches, Array]:
        """Every mention that is not negligible, with probabilities that add up to these [units, tags] marginals."""
        begin, inside, end, single = (marginals[:, role::4] for role in (BEGIN, INSIDE, END, SINGLE))
        starts, labels = (single > _NEGLIGIBLE).nonzero()
        found = [(starts, starts + 1, labels, single[starts, labels])]
        starts, labels = (begin > _NEGLIGIBLE).nonzero()
        chances = begin[starts, labels]
        while len(starts):
            at = starts + len(found), labels
            chances = chances / (inside[at] + end[at])
            found.append((starts, at[0] + 1, labels, chances * end[at]))
            going_on = chances * inside[at]
            starts, labels, chances = (column[going_on > _NEGLIGIBLE] for column in (starts, labels, going_on))
        *columns, chances = (np.concatenate(column) for column in zip(*found, strict=True))
        return Matches(*columns).where(chances > _NEGLIGIBLE), chances[chances > _NEGLIGIBLE]
