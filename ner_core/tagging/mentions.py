"""Mentions as columns, and what is decided of them once all of a document's sentences are read."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.phrases import Matches
from ner_core.corpus.records import Span

_CLEARLY = 0.95  # a sentence this sure of a name's type is believed over the rest of its document


class Found(NamedTuple):
    """Mentions by their offsets in a passage, with the number of each one's label."""

    starts: Array
    ends: Array
    labels: Array
    scores: Array

    @classmethod
    def joined(cls, parts: Sequence[Found]) -> Found:
        """In order, and with none that overlap: two windows may disagree."""
        found = cls(*map(np.concatenate, zip(*parts, strict=True)))
        if (found.starts[1:] >= found.ends[:-1]).all():
            return found
        return found.where(Matches(found.starts, found.ends, np.arange(len(found.starts))).longest().rows)

    def where(self, chosen: Array) -> Found:
        return Found(*(column[chosen] for column in self))

    def texts(self, passage: str) -> list[str]:
        return [passage[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]

    def with_one_type_a_name(self, passage: str, documents: Array) -> Found:
        """A doubted mention takes the type that its document gives the name most. Mention i is in `documents[i]`."""
        # Only mentions of one length in one document can be of one name.
        _, kinds, counts = np.unique(
            (documents << 32) + self.ends - self.starts, return_inverse=True, return_counts=True
        )
        doubts = np.bincount(kinds, self.scores < _CLEARLY)
        places = ((counts > 1) & (doubts > 0))[kinds].nonzero()[0]
        namesakes = defaultdict(list)
        for place, kind, text in zip(
            places.tolist(), kinds[places].tolist(), self.where(places).texts(passage), strict=True
        ):
            namesakes[kind, text].append(place)
        labels, scores = self.labels.tolist(), self.scores.tolist()
        for own in namesakes.values():
            votes: dict[int, float] = defaultdict(float)
            for place in own:
                votes[labels[place]] += scores[place]
            leader = max(votes, key=votes.__getitem__)
            shared = round(votes[leader] / len(own), 4)
            for place in own:
                if scores[place] < _CLEARLY:
                    labels[place], scores[place] = leader, max(shared, scores[place] * (leader == labels[place]))
        return self._replace(labels=np.array(labels, np.intp), scores=np.array(scores))


class Mentions(NamedTuple):
    """The fields of a passage's spans, as columns, after the number of the text that each is in."""

    owners: Array
    starts: Array
    ends: Array
    labels: list[str]
    texts: list[str]
    scores: Array

    def spans(self, texts: int) -> list[list[Span]]:
        fields = zip(
            self.starts.tolist(), self.ends.tolist(), self.labels, self.texts, self.scores.tolist(), strict=True
        )
        spans = list(map(tuple.__new__, repeat(Span), fields))  # thrice as quick as `Span`, which is written in Python
        return [
            spans[first:after] for first, after in pairwise(self.owners.searchsorted(np.arange(texts + 1)).tolist())
        ]
