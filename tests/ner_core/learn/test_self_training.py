from dataclasses import replace

import pytest

from ner_core import Record, Span, Tagger
from ner_core.corpus.record_tables import read_records
from ner_core.learn.paper_recipes import SelfTraining
from ner_core.learn.selection import Guess, averaged, guesses, select, sharpened
from ner_core.learn.self_training import SELECTED
from ner_core.learn.swapping import Swapper

ROUNDS = {"self_training": {"rounds": 2, "steps": 20, "per_round": 40}}


def guess(probability, *labels):
    record = Record("x" * 9, [Span(place, place + 1, label, "x") for place, label in enumerate(labels)])
    return Guess(record, probability, record, 9)


@pytest.mark.slow
def test_a_round_asked_for_alone_comes_out_as_in_a_serial_run(learner, tmp_path):
    serial = learner("scrner", "zh", ROUNDS)
    first, second = (serial.ensure("self_training", key) for key in "12")
    alone = learner("scrner", "zh", ROUNDS, tmp_path).ensure("self_training", "2")
    assert (alone.version, alone.outcome) == (second.version, second.outcome)
    assert (alone.path / "weights.safetensors").read_bytes() == (second.path / "weights.safetensors").read_bytes()

    earlier, later = (read_records(one.path / SELECTED) for one in (first, second))
    assert [record.extra["round"] for record in later] == [1] * len(earlier) + [2] * second.outcome.selected
    assert len({record.text for record in later}) == len(later) > len(earlier) > 0
    assert not {record.text for record in later} & {record.text for record in serial.inputs.held_out}
    assert (second.path / "learning_curve.png").exists()
    best = Tagger.load(serial.ensure("candidate").path).card["scores"]["f1"]
    assert best == pytest.approx(max(second.outcome.f1_by_round), abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "inputs", "reason"),
    [({"rule": "paper", "threshold": 0.9999999999}, {}, "no sentence passed"), ({}, {"pools": {}}, "no unlabelled")],
)
def test_after_a_stop_every_round_says_why_and_the_base_model_stands(learner, changes, inputs, reason):
    learning = learner("scrner", "zh", {"self_training": ROUNDS["self_training"] | changes}, **inputs)
    assert all(reason in learning.ensure("self_training", key).outcome.stopped for key in "12")
    assert learning.ensure("candidate").outcome.details["from"].startswith("base_model")


def test_soft_labels_hold_the_best_mentions_and_their_rivals(learner, starter_inputs):
    tagger = replace(Tagger.load(learner("fast", "zh").ensure("base_model").path), temperature=2)
    records, rivals = starter_inputs["zh"].held_out, 0
    for found, tagged in zip(guesses(tagger, records), tagger.stream(records), strict=True):
        assert [span[:3] for span in found.record.spans] == [span[:3] for span in tagged.spans]
        soft = {span[:3]: span.score for span in found.soft.spans}
        for span in tagged.spans:
            assert found.probability <= span.score + 1e-3
            assert soft.pop(span[:3]) == pytest.approx(span.score, abs=0.05)
        rivals += len(soft)
    assert rivals


def test_two_opinions_are_averaged():
    one, other = Span(0, 2, "A", "xx", 0.8), Span(0, 1, "A", "x", 0.5)
    opinions = [Record("xx", [one]), Record("xx", [other, one._replace(score=0.4)])]
    mean = averaged(opinions)
    assert [(span.text, span.score) for span in mean.spans] == [("x", 0.25), ("xx", pytest.approx(0.6))]
    assert [span.score for span in averaged(opinions, (3, 1)).spans] == pytest.approx([0.125, 0.7])


def test_sharpening_raises_what_most_opinions_hold_and_drops_what_hardly_any_does():
    spans = [Span(place, place + 1, "A", "x", chance) for place, chance in enumerate((0.05, 0.25, 0.5, 1.0))]
    sharp = sharpened(Record("xxxx", spans)).spans
    assert {span.start: span.score for span in sharp} == pytest.approx({1: 2 / 11, 2: 2 / 3, 3: 1})


def test_a_round_that_hurts_on_dev_is_left_out_of_the_candidate(learner, monkeypatch):
    monkeypatch.setattr("ner_core.learn.self_training.sharpened", lambda soft: replace(soft, spans=[]))
    silent = {"rounds": 1, "steps": 40, "mention_threshold": 0, "empty_share": 0.9, "per_round": 40}
    learning = learner("scrner", "zh", {"self_training": silent})
    before, after = learning.ensure("self_training", "1").outcome.f1_by_round
    assert after < before
    assert learning.ensure("candidate").outcome.details["from"].startswith("base_model")


def test_a_swap_replaces_a_sure_mention_and_its_rivals_and_moves_the_doubted():
    spans = [
        Span(0, 2, "A", "ab", 0.9),
        Span(1, 2, "A", "b", 0.1),
        Span(3, 4, "A", "d", 0.3),
        Span(3, 5, "B", "de", 0.4),
    ]
    swapper = Swapper([Record("long", [Span(0, 4, "A", "long")])], None, "zh")
    copies = {copy.text: copy.spans for copy in swapper.swapped([Record("abcde", spans)], 30, 0)}
    moved = [Span(0, 4, "A", "long"), Span(5, 6, "A", "d", 0.3), Span(5, 7, "B", "de", 0.4)]
    assert copies == {"abcde": spans, "longcde": moved}


def test_the_plain_rule_takes_the_surest_and_the_full_rule_allows_for_length_and_wants_mentions():
    found = [guess(0.99), guess(0.98), guess(0.4, "A", "A", "A"), guess(0.95, "A"), guess(0.3, "B"), guess(0.8, "B")]
    settings = SelfTraining(per_round=4, empty_share=0.25, mention_threshold=0.5)
    assert list(select(found, replace(settings, rule="classical"))) == [0, 1, 3]
    assert list(select(found, settings)) == [0, 2, 3, 5]
