"""Leave-one-domain-out folds: how a tagger does on a kind of text that it has no labels for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ner_core.corpus.records import Record
from ner_core.errors import EvertagError


class Fold(NamedTuple):
    domain: str
    train: list[Record]  # of the other domains
    scored: list[Record]


def domain_of(record: Record) -> str:
    if not record.extra.get("domain"):
        raise EvertagError(
            f"The labelled text {record.text[:30]!r} has no domain. "
            'Put each domain\'s files in a subfolder of its own, or give each record a "domain" key.'
        )
    return str(record.extra["domain"]).casefold()


def folds(train: Sequence[Record], scored: Sequence[Record] = ()) -> Iterator[Fold]:
    """For each domain, its part of `scored` is scored; with no such set, its part of `train` is."""
    if len(set(map(domain_of, train))) < 2:
        raise EvertagError("Leaving one domain out needs labels from two domains or more.")
    for domain in sorted(set(map(domain_of, scored or train))):
        others = [record for record in train if domain_of(record) != domain]
        yield Fold(domain, others, [record for record in scored or train if domain_of(record) == domain])
