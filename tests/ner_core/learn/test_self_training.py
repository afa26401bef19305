from dataclasses import replace

import pytest

from ner_core import Record, Span, Tagger
from ner_core.learn.recipes import SelfTraining
from ner_core.learn.selection import Guess, guesses, select
from ner_core.learn.self_training import SELECTED
from ner_core.model.tags import UNKNOWN
from ner_core.tables import read_records

ROUNDS = {"self_training": {"rounds": 2, "steps": 20, "per_round": 40}}


def guess(probability, *labels):
    record = Record("x" * 9, [Span(place, place + 1, label, "x") for place, label in enumerate(labels)])
    return Guess(record, probability, record)


def test_a_round_asked_for_alone_comes_out_as_in_a_serial_run(learner, tmp_path):
    serial = learner("scrner", "zh", ROUNDS)
    first, second = (serial.ensure("self_training", key) for key in "12")
    alone = learner("scrner", "zh", ROUNDS, tmp_path).ensure("self_training", "2")
    assert (alone.version, alone.report) == (second.version, second.report)
    assert (alone.folder / "weights.safetensors").read_bytes() == (second.folder / "weights.safetensors").read_bytes()

    earlier, later = (read_records(one.folder / SELECTED) for one in (first, second))
    assert [record.extra["round"] for record in later] == [1] * len(earlier) + [2] * second.report["selected"]
    assert len({record.text for record in later}) == len(later) > len(earlier) > 0
    assert not {record.text for record in later} & {record.text for record in serial.inputs.held_out}
    assert (second.folder / "learning_curve.png").exists()
    best = Tagger.load(serial.ensure("candidate").folder).card["scores"]["f1"]
    assert best == pytest.approx(max(second.report["dev_f1_by_round"]), abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "inputs", "reason"),
    [({"rule": "paper", "threshold": 0.9999999999}, {}, "no sentence passed"), ({}, {"pools": {}}, "no unlabelled")],
)
def test_after_a_stop_every_round_says_why_and_the_base_model_stands(learner, changes, inputs, reason):
    learning = learner("scrner", "zh", {"self_training": ROUNDS["self_training"] | changes}, **inputs)
    assert all(reason in learning.ensure("self_training", key).report["stopped"] for key in "12")
    assert learning.ensure("candidate").report["from"].startswith("base_model")


def test_doubted_mentions_become_unknown_and_sure_ones_stay(learner, starter_inputs):
    tagger, records = Tagger.load(learner("fast", "zh").ensure("candidate").folder), starter_inputs["zh"].held_out
    doubted = 0
    for found, tagged in zip(guesses(tagger, records, 0.8), tagger.stream(records), strict=True):
        unknown = [span for span in found.unsure.spans if span.label == UNKNOWN]
        assert [span[:3] for span in found.record.spans] == [span[:3] for span in tagged.spans]
        for span in found.record.spans:
            assert found.probability <= span.score + 1e-6
            hidden = any(one.start <= span.start and span.end <= one.end for one in unknown)
            assert hidden == (span.score < 0.8) != (span in found.unsure.spans)
            doubted += hidden
    assert doubted


def test_the_plain_rule_takes_the_surest_and_the_full_rule_allows_for_length_and_wants_mentions():
    found = [guess(0.99), guess(0.98), guess(0.4, "A", "A", "A"), guess(0.95, "A"), guess(0.3, "B"), guess(0.8, "B")]
    settings = SelfTraining(per_round=4, empty_share=0.25, mention_threshold=0.5)
    assert list(select(found, replace(settings, rule="classical"))) == [0, 1, 3]
    assert list(select(found, settings)) == [0, 2, 3, 5]
