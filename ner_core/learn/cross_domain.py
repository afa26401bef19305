"""Leave-one-domain-out folds: how a tagger does on a kind of text that it has no labels for."""

from collections.abc import Sequence

from ner_core.corpus.records import Record
from ner_core.errors import EvertagError


def domain_of(record: Record) -> str:
    if not record.extra.get("domain"):
        raise EvertagError(
            f"The labelled text {record.text[:30]!r} has no domain. "
            'Put each domain\'s files in a subfolder of its own, or give each record a "domain" key.'
        )
    return str(record.extra["domain"]).casefold()


def left_out_domains(train: Sequence[Record], scored: Sequence[Record]) -> list[str]:
    if len(set(map(domain_of, train))) < 2:
        raise EvertagError("Leaving one domain out needs labels from two domains or more.")
    return sorted(set(map(domain_of, scored)))
