"""Slow stages keep their results, but never one that has read what is now scored."""

import pytest

from ner_core.corpus.record_tables import read_records, write_records
from ner_core.learn import teacher
from ner_core.learn.job import NoEncoderError
from ner_core.learn.outcomes import Outcome


def test_elmo_starts_over_when_a_sentence_that_it_once_read_joins_dev(learner, starter_inputs, tmp_path):
    given = starter_inputs["zh"]

    def elmo(pools, **labels):
        brief = {"elmo": {"max_steps": 2, "checks": 1}}
        return learner(
            "scrner", "zh", brief, tmp_path, pools={name: given.pools[name] for name in pools}, **labels
        ).ensure("elmo")

    _, first, second = elmo("ab"), elmo("abc"), elmo("bc")
    assert second.outcome.details["continued_from"] == first.version
    write_records(
        tmp_path / "dev", [*given.held_out, max(read_records(given.pools["a"]), key=lambda one: len(one.text))]
    )
    assert elmo("bc", dev=tmp_path / "dev").outcome.details["continued_from"] == "nothing"


@pytest.fixture
def hub(monkeypatch):
    """Stands in for fine-tuning, which needs the hub for its encoder."""

    def fine_tune(job):
        if not state["up"]:
            raise NoEncoderError("the hub is down")
        return Outcome()

    state = {"up": True}
    monkeypatch.setattr(teacher, "fine_tune", fine_tune)
    return state


def test_a_teacher_outlasts_a_night_without_the_hub_unless_dev_has_its_labels(learner, starter_inputs, hub, tmp_path):
    gold, dev = starter_inputs["zh"].gold, starter_inputs["zh"].held_out

    def tuned(train, dev=dev):
        for name, records in (("train", train), ("dev", dev)):
            write_records(tmp_path / name, records)
        return learner("best", "zh", {}, tmp_path, train=tmp_path / "train", dev=tmp_path / "dev", pools={}).ensure(
            "teacher"
        )

    first = tuned(gold[:80])
    hub["up"] = False
    assert (tuned(gold[:82]).version, tuned(gold[:82]).unfinished) == (first.version, False)
    assert (tuned(gold).version, tuned(gold).unfinished) == (first.version, True)
    hub["up"] = True
    second = tuned(gold)
    assert second.version != first.version and not second.unfinished
    assert tuned(gold[1:], [*dev, gold[0]]).version != second.version
    hub["up"] = False
    assert tuned(gold[2:], [*dev, *gold[:2]]).artifact is None
