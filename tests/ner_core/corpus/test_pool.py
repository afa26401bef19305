import unicodedata
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.corpus.pool import eligible_keys, filter_reason, should_advance
from ner_core.corpus.records import Words


def keys(values):
    return np.array(list(values), np.uint64)


def reason_for_words(words):
    ends = [end - 1 for end in accumulate(len(word) + 1 for word in words)]
    return filter_reason(" ".join(words), "vi", Words(ends, [""] * len(words)))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("一二三四五六七八九", "too_short"),
        ("一二三四五 六七八九\u200b", "too_short"),
        ("一二三四五六七八九。", None),
        ("一二三四五六七八九\ufffd。", "garbled"),
        ("鼎" * 1001, "too_long"),
    ],
)
def test_chinese_filters(text, reason):
    assert filter_reason(text, "zh") == reason


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["học sinh"] * 5 + ["."], "too_short"),
        (["học"] * 6, None),
        (["học"] * 60 + ["."], None),
        (["học"] * 61, "too_long"),
        (["học"] * 6 + ["a" * 10], None),
        (["học"] * 6 + ["a" * 11], "long_syllable"),
        (["học"] * 6 + [unicodedata.normalize("NFD", "ệệệệ")], None),
        (["học"] * 6 + ["hợp tác xã", "1.250.000.000.000"], None),
        (["học"] * 6 + ["xã hội chủ nghĩa"], "long_word"),
    ],
)
def test_vietnamese_filters(words, reason):
    assert reason_for_words(words) == reason


@given(st.lists(st.sampled_from(["an", "hợp tác xã", "học sinh", ",", "a" * 11, "1.000"]), max_size=90))
def test_a_sentence_dropped_without_its_words_is_dropped_with_them(words):
    assert not filter_reason(" ".join(words), "vi") or reason_for_words(words)


@given(st.lists(st.integers(0, 30)), st.sets(st.integers(0, 30)))
def test_every_sentence_is_eligible_or_counted(found, held_out):
    eligible = eligible_keys(keys(found), keys(held_out))
    assert eligible.keys.tolist() == sorted(set(found) - held_out)
    assert eligible.held_out == sum(key in held_out for key in found)
    assert len(eligible.keys) + eligible.held_out + eligible.duplicate == len(found)


@pytest.mark.parametrize(
    ("eligible", "size", "advances"),
    [
        (range(20), 100, False),
        (range(21), 100, False),
        (range(22), 100, True),
        (range(1, 20), 100, True),  # one of its sentences is now held out
        (range(500), 20, False),  # full, and the new ones fall outside the sample
        (range(20), 19, True),
    ],
)
def test_the_pool_advances_when_enough_is_new_or_it_must(eligible, size, advances):
    assert should_advance(keys(range(20)), keys(eligible), size, refresh=0.1) is advances
