import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ner_core.corpus.hashing import KeyIndex, rows_of
from ner_core.corpus.units import text_keys

KEYS = st.integers(0, 2**64 - 2) | st.integers(0, 9)


@given(st.sets(KEYS), st.lists(KEYS))
def test_both_look_ups_give_each_key_its_row(known, others):
    ordered, asked = sorted(known), [*others, *known]
    expected = [ordered.index(key) + 1 if key in known else 0 for key in asked]
    table, keys = np.array(ordered, np.uint64), np.array(asked, np.uint64)
    assert rows_of(table, keys).tolist() == KeyIndex(table).rows(keys).tolist() == expected


def test_keys_are_those_that_stored_models_hold():
    assert text_keys(["商代 Hà Nội"], "vi").tolist() == [3220600986010843541]
