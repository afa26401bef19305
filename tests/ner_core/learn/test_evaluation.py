import random

import pytest
from seqeval.metrics import f1_score
from seqeval.scheme import IOB2

from ner_core import Record, Span
from ner_core.learn.evaluation import paired_interval, score


def record(*spans):
    return Record("x" * 30, [Span(start, end, label, "x" * (end - start)) for start, end, label in spans])


def random_records(seed):
    dice = random.Random(seed)
    starts = range(0, 12, 3)
    return [
        record(*((s, s + dice.randint(2, 3), dice.choice("AB")) for s in starts if dice.random() < 0.7))
        for _ in range(40)
    ]


def character_tags(records):
    rows = [["O"] * len(one.text) for one in records]
    for row, one in zip(rows, records, strict=True):
        for start, end, label, *_ in one.spans:
            row[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return rows


def test_only_exact_mentions_count():
    scores = score([record((0, 2, "A-"), (2, 4, "A-"), (6, 8, "O"))], [record((0, 4, "A-"), (6, 8, "O"))])
    assert (scores.precision, scores.recall, scores.support) == (0.5, pytest.approx(1 / 3), 3)
    assert {label: one.f1 for label, one in scores.by_type.items()} == {"A-": 0, "O": 1}
    assert scores.macro_f1 == 0.5


def test_scores_equal_seqeval_over_characters():
    gold, predicted = random_records(1), random_records(2)
    expected = f1_score(character_tags(gold), character_tags(predicted), mode="strict", scheme=IOB2)
    assert score(gold, predicted).f1 == pytest.approx(expected)


def test_the_interval_tells_a_real_lead_from_noise():
    gold, first, second = map(random_records, (1, 2, 3))
    noise = paired_interval(gold, first, second)
    assert noise.difference == pytest.approx(score(gold, second).f1 - score(gold, first).f1)
    assert noise.low < 0 < noise.high
    assert paired_interval(gold, first, gold).low > 0.5
    assert paired_interval(gold, first * 3, second * 3) == pytest.approx(noise)
