"""The order in which sentences are worth labelling: the most expected gain for each character read."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ner_core.corpus.hashing import Array, pair
from ner_core.corpus.records import Record
from ner_core.tagging.tagger import Tagger

_CHUNK = 5000
_TEMPERATURE = 2  # at least; a model of few labels and no dev set is too sure of itself to show its doubts
_OVERHEAD = 5  # the characters that opening a sentence costs, so that scraps do not fill the queue
_KEPT = 0.3  # the share of a phrase's worth that is left each time a chosen sentence holds it


def _doubts(tagger: Tagger, records: Sequence[Record]) -> tuple[Array, Array, Array]:
    """Each unit's doubt and phrase (the unit with the one before it), and each record's number of units."""
    sentences = tagger.featurizer.sentences(records)
    units, reading = sentences.units, replace(tagger, temperature=max(tagger.temperature, _TEMPERATURE)).read(sentences)
    every = np.arange(len(units))
    before = every - (units.places > 0)
    # A tag's probability given the tag before it, so that one doubtful mention counts once, however long it is.
    given = np.where(units.places > 0, reading.probability(before, before + 1), 1)
    sure = reading.probability(before, every + 1) / np.maximum(given, 1e-9)
    return 1 - sure.clip(0, 1), pair(units.shifted(units.keys, -1), units.keys), units.lengths


def review_order(tagger: Tagger, records: Sequence[Record]) -> Iterator[int]:
    """The place of each record, the most useful first. Take as many as there is time to label.

    A sentence's gain is the number of corrections that the CRF expects in it. A doubt weighs more if other
    sentences share it, and less once a chosen sentence has settled it, which keeps the queue varied.
    """
    if not records:
        return
    chunks = (_doubts(tagger, records[first : first + _CHUNK]) for first in range(0, len(records), _CHUNK))
    doubts, keys, lengths = (np.concatenate(column) for column in zip(*chunks, strict=True))
    phrases = np.unique(keys, return_inverse=True)[1]
    worth = np.sqrt(1 + np.bincount(phrases, doubts))
    bounds = np.append(0, lengths.cumsum())

    def rank(place: int) -> tuple[float, int]:
        own = slice(bounds[place], bounds[place + 1])
        return -float(doubts[own] @ worth[phrases[own]]) / (len(records[place].text) + _OVERHEAD), place

    # Gains only fall, so a sentence is worked out again only when it reaches the top.
    waiting = sorted(map(rank, range(len(records))))
    while waiting:
        best = heapq.heappop(waiting)
        if (now := rank(best[1])) != best:
            heapq.heappush(waiting, now)
            continue
        yield best[1]
        worth[phrases[bounds[best[1]] : bounds[best[1] + 1]]] *= _KEPT
