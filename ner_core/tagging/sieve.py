"""A very cheap first pass, which spares the network the text that plainly holds no mention."""

from typing import NamedTuple

import numpy as np

from ner_core.corpus.hashing import Array, places_in

SIEVE = "sieve.safetensors"
OFFSETS = (-1, 0, 1, 2)  # of the units that a unit's features vote on
ROW_BITS = 17  # a table of this many rows stays in the processor's cache
CONTEXT = 6  # units that are kept on each side of a suspect


class Excerpt(NamedTuple):
    """Some units of some sentences. Sentence i has `places[bounds[i]:bounds[i + 1]]`, and `runs` cuts at gaps too."""

    places: Array
    bounds: Array
    runs: Array

    @classmethod
    def whole(cls, bounds: Array) -> Excerpt:
        return cls(np.arange(bounds[-1]), bounds, bounds)

    @classmethod
    def around(cls, suspects: Array, bounds: Array) -> Excerpt:
        """`suspects` are units in rising order, and sentence i holds units `bounds[i]:bounds[i + 1]`."""
        owners = bounds.searchsorted(suspects, "right") - 1
        starts = np.maximum(suspects - CONTEXT, bounds[owners])
        ends = np.minimum(suspects + CONTEXT + 1, bounds[owners + 1])
        parted = np.ones(len(suspects) + 1, bool)  # from the suspect before
        parted[1:-1] = (starts[1:] > ends[:-1]) | (owners[1:] > owners[:-1])
        starts, ends = starts[parted[:-1]], ends[parted[1:]]
        runs = np.append(0, (ends - starts).cumsum())
        places = starts.repeat(ends - starts) + places_in(runs)
        return cls(places, runs[starts.searchsorted(bounds)], runs)


def rows_for(keys: Array) -> Array:
    """Keys that share a row share its votes, which costs less than telling them apart."""
    return (keys >> np.uint64(64 - ROW_BITS)).view(np.int64)


class Sieve(NamedTuple):
    """A linear model of whether a unit is in a mention."""

    votes: Array  # [rows, offsets], in small whole numbers
    threshold: Array  # the sum of votes over which a unit is a suspect

    def suspicion(self, keys: Array, bounds: Array) -> Array:
        """The sum of the votes on each unit, from [units, slots] keys. No vote crosses into another sentence."""
        votes = np.zeros((len(keys), len(OFFSETS)), np.int16)
        for slot in keys.T:
            votes += self.votes.take(rows_for(slot), 0)
        if not len(keys):
            return votes[:, 0]
        before, own, after, second_after = votes.T
        before[bounds[:-1] % len(keys)] = after[bounds - 1] = second_after[bounds - 1] = 0
        second_after[np.maximum(bounds - 2, -1)] = 0
        total = own.copy()
        total[:-1] += before[1:]
        total[1:] += after[:-1]
        total[2:] += second_after[:-2]
        return total

    def excerpt(self, keys: Array, bounds: Array) -> Excerpt:
        return Excerpt.around((self.suspicion(keys, bounds) > self.threshold).nonzero()[0], bounds)
