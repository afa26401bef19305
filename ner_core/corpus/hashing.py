"""64-bit keys for units and runs of units. Stored models and dictionaries hold these keys, so they must not change."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


def scramble(values: Array) -> Array:
    """Spread each value's bits over the whole key."""
    mixed = (values.astype(np.uint64, copy=False) + _ODD) * np.uint64(0xD6E8FEB86659FD93)
    mixed ^= mixed >> _HALF
    mixed *= _ODD
    mixed ^= mixed >> _HALF
    return mixed


def pair(first: Array, second: Array) -> Array:
    """The key of two scrambled keys in this order."""
    return first * _ODD + second


def place_weights(places: Array) -> Array:
    """A run's key is the sum of its members' keys, each times the weight of its place."""
    return scramble(places) | np.uint64(1)


def places_in(bounds: Array) -> Array:
    """Each item's place in its run, where run i is `bounds[i]:bounds[i + 1]`."""
    return np.arange(bounds[-1]) - np.repeat(bounds[:-1], np.diff(bounds))


def running_keys(keys: Array, bounds: Array) -> Array:
    """For each item, the key of its run up to and including it."""
    totals = np.zeros(len(keys) + 1, np.uint64)
    np.cumsum(keys * place_weights(places_in(bounds)), out=totals[1:])
    return totals[1:] - np.repeat(totals[bounds[:-1]], np.diff(bounds))


def run_keys(keys: Array, bounds: Array) -> Array:
    """The key of each run; 0 for an empty one."""
    ended = np.append(np.uint64(0), running_keys(keys, bounds))
    return np.where(bounds[1:] > bounds[:-1], ended[bounds[1:]], np.uint64(0))


class KeyIndex:
    """Finds keys in a sorted array. Once it is asked enough, a key's top bits point almost straight at its row."""

    def __init__(self, known: Array) -> None:
        self.known, self._asked = known, 0
        self._bits = (4 * len(known) + 1).bit_length()

    @cached_property
    def _firsts(self) -> Array:
        """For each value of the top bits, the place of the first key with that or more."""
        sizes = np.bincount(self._tops(self.known), minlength=1 << self._bits)
        return (sizes.cumsum() - sizes).astype(np.int32)

    def _tops(self, keys: Array) -> Array:
        return (keys >> np.uint64(64 - self._bits)).view(np.int64)

    def rows(self, keys: Array) -> Array:
        """Each key's row, counted from 1; 0 where it is absent."""
        self._asked += keys.size
        if not len(self.known) or self._asked < len(self.known) / 4 + 1000:
            return _searched(self.known, keys)
        flat = keys.ravel()
        places = self._firsts.take(self._tops(flat)).astype(np.intp)
        found = self.known.take(places, mode="clip")
        further = (found < flat).nonzero()[0]
        while len(further):
            places[further] += 1
            found[further] = self.known.take(places[further], mode="clip")
            further = further[(found[further] < flat[further]) & (places[further] < len(self.known))]
        return ((places + 1) * (found == flat)).reshape(keys.shape)


def rows_of(known: Array, keys: Array) -> Array:
    return KeyIndex(known).rows(keys)


def _searched(known: Array, keys: Array) -> Array:
    if not len(known):
        return np.zeros(keys.shape, np.int64)
    found = known.searchsorted(keys)
    return np.where(known.take(found, mode="clip") == keys, found + 1, 0)
