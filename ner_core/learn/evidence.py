"""Counts of the prefixes and names of labelled mentions, and the knowledge that they add up to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ner_core.corpus.hashing import Array, rows_of
from ner_core.corpus.records import Lang, Span
from ner_core.tagging.knowledge import KINDS, NAME, Knowledge, index_phrases
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.tags import UNKNOWN

FACT = ["key", "kind", "label"]  # `key` stands for every spelling of `phrase`
GOLD = "(labels)"  # in place of a domain


def count_mentions(
    sentences: Sentences, domain: str, names: bool, spans: Sequence[Sequence[Span]] = ()
) -> pd.DataFrame:
    """A row for each phrase, kind and label: how often it announced or was such a mention, and an example.

    `spans` stand in for the sentences' own.
    """
    units, records = sentences.units, sentences.records
    mentions = [
        (owner, s) for owner, own in enumerate(spans or [r.spans for r in records]) for s in own if s.label != UNKNOWN
    ]
    places = np.array([(owner, span.start, span.end) for owner, span in mentions], np.int64).reshape(-1, 3)
    rows = []
    for (owner, span), first in zip(mentions, units.locate(*places.T)[0].tolist(), strict=True):
        text = records[owner].text
        if names:
            rows.append((span.text, NAME, span.label, text))
        for kind in KINDS[:2]:
            if first > units.bounds[owner]:
                first = sentences.word_bounds[sentences.word_of[first - 1]]
                rows.append((text[units.starts[first] : span.start].strip(), kind, span.label, text))
    found = pd.DataFrame(rows, columns=["phrase", "kind", "label", "example"], dtype="str")
    phrases, phrase_rows = index_phrases(found["phrase"].tolist(), sentences.lang)
    grouped = found.assign(key=phrases.keys[phrase_rows]).groupby(FACT, as_index=False)
    counted = grouped.agg(phrase=("phrase", "first"), count=("phrase", "size"), example=("example", "first"))
    return counted.assign(domain=domain)


def count_occurrences(phrases: Sequence[str], sentences: Sentences) -> pd.Series:
    """How often each phrase occurs at all, by its key."""
    index, _ = index_phrases(phrases, sentences.lang)
    return pd.Series(np.bincount(index.match(sentences.cased).rows, minlength=len(index.keys)), index.keys)


def summed(store: pd.DataFrame, occurrences: pd.Series) -> pd.DataFrame:
    """One row a fact. Its reliability is the share of the phrase's occurrences that bore it out, smoothed."""
    facts = store.groupby(FACT, as_index=False).agg(
        phrase=("phrase", "first"), count=("count", "sum"), example=("example", "first")
    )
    domains: list[list[str]] = [[] for _ in range(len(facts))]
    for row, domain in zip(store.groupby(FACT).ngroup().tolist(), store["domain"].tolist(), strict=True):
        domains[row].append(domain)
    seen = np.maximum(occurrences.reindex(facts["key"], fill_value=0).to_numpy(), facts["count"])
    return facts.assign(seen=seen, reliability=facts["count"] / (seen + 1), domains=pd.Series(domains, dtype=object))


def gold_evidence(sentences: Sentences, names: bool) -> pd.DataFrame:
    """Kt: everything in the training labels is trusted, however rare."""
    store = count_mentions(sentences, GOLD, names)
    return summed(store, count_occurrences(store["phrase"].tolist(), sentences))


def knowledge_of(facts: pd.DataFrame, labels: Sequence[str], vectors: tuple[Array, Array], lang: Lang) -> Knowledge:
    phrases, rows = index_phrases(facts["phrase"].tolist(), lang)
    reliability = np.zeros((len(phrases.keys), len(KINDS), len(labels)), np.float32)
    kinds, numbers = (pd.Index(known).get_indexer(facts[name]) for name, known in (("kind", KINDS), ("label", labels)))
    reliability[rows, kinds, numbers] = facts["reliability"].to_numpy()
    found = rows_of(vectors[0], phrases.keys)
    centres = reliability[found > 0, 0].T @ vectors[1][found[found > 0] - 1]
    return Knowledge(*phrases, reliability, centres / (np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9))
