from itertools import pairwise

import numpy as np
import pytest

from ner_core.tagging.sieve import CONTEXT, OFFSETS, ROW_BITS, Excerpt, Sieve, rows_for


@pytest.fixture(params=range(20))
def case(request):
    random = np.random.default_rng(request.param)
    sizes = random.choice([0, 0, 1, 2, 3, 12, 60], random.integers(1, 9))
    return random, np.append(0, sizes.cumsum())


def test_each_unit_gets_the_votes_of_its_neighbours_in_its_own_sentence(case):
    random, bounds = case
    keys = random.integers(0, 2**64, (bounds[-1], 3), np.uint64)
    sieve = Sieve(random.integers(-500, 500, (1 << ROW_BITS, len(OFFSETS)), np.int16), np.array(0))
    expected = np.zeros(bounds[-1], int)
    for start, end in pairwise(bounds):
        for voter in range(start, end):
            for offset, vote in zip(OFFSETS, sieve.votes[rows_for(keys[voter])].sum(0), strict=True):
                if start <= voter + offset < end:
                    expected[voter + offset] += vote
    assert sieve.suspicion(keys, bounds).tolist() == expected.tolist()


def test_an_excerpt_holds_what_is_near_a_suspect_in_the_same_sentence(case):
    random, bounds = case
    suspects = (random.random(bounds[-1]) < 0.08).nonzero()[0]
    excerpt = Excerpt.around(suspects, bounds)
    for (start, end), (first, after) in zip(pairwise(bounds), pairwise(excerpt.bounds), strict=True):
        own = [suspect for suspect in suspects if start <= suspect < end]
        near = [unit for unit in range(start, end) if any(abs(unit - suspect) <= CONTEXT for suspect in own)]
        assert excerpt.places[first:after].tolist() == near
    gaps = (np.diff(excerpt.places) > 1).nonzero()[0] + 1
    assert excerpt.runs.tolist() == sorted({*excerpt.bounds, *gaps})
