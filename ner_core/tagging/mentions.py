"""A passage's mentions as columns, and what is decided of them once all its sentences are read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from ner_core.corpus.records import Span

_CLEARLY = 0.95  # a sentence this sure of a name's type is believed over the rest of its document


class Mentions(NamedTuple):
    """The fields of a passage's spans, as columns, after the number of the text that each is in."""

    owners: list[int]
    starts: list[int]
    ends: list[int]
    labels: list[str]
    texts: list[str]
    scores: list[float]

    def spans(self, texts: int) -> list[list[Span]]:
        spans: list[list[Span]] = [[] for _ in range(texts)]
        for owner, span in zip(self.owners, map(Span, *self[1:]), strict=True):
            spans[owner].append(span)
        return spans

    def above(self, cut_offs: Mapping[str, float]) -> "Mentions":
        kept = [score >= cut_offs[label] for label, score in zip(self.labels, self.scores, strict=True)]
        return Mentions._make(list(compress(column, kept)) for column in self)

    def with_one_type_a_name(self, documents: Sequence[int]) -> "Mentions":
        """A doubted mention takes the type that its document gives the name most. Text i is in `documents[i]`."""
        names = list(zip(map(documents.__getitem__, self.owners), self.texts, strict=True))
        doubted = [place for place, score in enumerate(self.scores) if score < _CLEARLY]
        votes: dict[tuple[int, str], dict[str, list[float]]] = {names[place]: defaultdict(list) for place in doubted}
        for name, label, score in zip(names, self.labels, self.scores, strict=True):
            if name in votes:
                votes[name][label].append(score)
        leaders = {}
        for name, by_type in votes.items():
            label, cast = max(by_type.items(), key=lambda vote: sum(vote[1]))
            leaders[name] = label, round(sum(cast) / sum(map(len, by_type.values())), 4)
        labels, scores = list(self.labels), list(self.scores)
        for place in doubted:
            label, score = leaders[names[place]]
            labels[place], scores[place] = label, max(score, scores[place] * (label == labels[place]))
        return self._replace(labels=labels, scores=scores)
