"""The gate's rules, with stand-ins for models: each gets the dev sentences of its choice right."""

import pytest

from ner_core.corpus.records import UNCOVERED, Record, Span
from ner_core.review.contender import Contender
from ner_core.review.panel import Panel
from ner_core.review.scored import Scored
from ner_core.review.settings import GateSettings
from ner_core.review.verdict import STARTER, verdict


def sentence(number, label="A", name="名字", **extra):
    return Record(f"{name}第{number}号。", [Span(0, 2, label, name)], extra)


DEV = [sentence(number, "A" if number < 360 else "B") for number in range(400)]
TEXT = [sentence(number, name="别名") for number in range(400, 600)]  # which has no labels
TRAIN = [sentence(number) for number in range(1000, 1600)]


def model(misses=(), train=TRAIN[:500], types="AB", name="model", **inputs):
    answers = {one.text: one.spans for number, one in enumerate(DEV + TEXT) if number not in misses}

    def tag(texts):
        return [Record(text, [span for span in answers.get(text, ()) if span.label in types]) for text in texts]

    return Contender(name, "zh", frozenset(types), inputs, train, tag)


CHAMPION = model(range(20))


def judged(candidate, champion=CHAMPION, best=None, dev=DEV, others=(), **settings):
    panel = Panel(lambda: others, lambda: [one.text for one in TEXT])
    return verdict(candidate, champion, best, dev, GateSettings(**settings), panel)


@pytest.mark.parametrize(
    ("candidate", "said"),
    [
        (model(range(10)), "Passed: F1 98.73 against 97.44"),
        (model(range(20, 41), TRAIN), "within the dev set's noise, and it has learned 100 new or corrected sentences"),
        (model(range(20, 41), dictionary="2"), "within the dev set's noise, and it has learned a new dictionary"),
        (model(range(20, 41)), "Refused: F1 97.30 against 97.44 for the champion, and it has learned nothing new"),
        (model(range(20, 41), TRAIN[400:]), "and it learned from 200 labelled mentions, and the champion from 500"),
        (model(range(20, 70), TRAIN), "which is more than the dev set's noise"),
        (model(range(360, 370), TRAIN), "Refused: B falls from 100.0 to 85.7 on 40 dev mentions"),
        (model(range(360, 363), TRAIN), "Passed"),
        (model((), TRAIN, types="A"), "Its labels have no B"),
    ],
)
def test_each_verdict_says_why(candidate, said):
    found = judged(candidate)
    assert said in found.message
    assert found.passed is (said.startswith("Passed") or "within" in said)


@pytest.mark.parametrize("setting", [{"type_drop": 0.2}, {"type_support": 41}])
def test_the_config_can_allow_a_types_fall(setting):
    assert judged(model(range(360, 370), TRAIN), **setting).passed


def test_small_losses_do_not_add_up():
    champion, best, passed = CHAMPION, None, 0
    for night in range(1, 21):
        candidate = model(range(20 + night), TRAIN[: 500 + night])
        if (found := judged(candidate, champion, best)).passed:
            assert not found.is_best
            champion, best, passed = candidate, CHAMPION, passed + 1
    assert (
        0 < passed < 6
        and "for the earlier champion" in judged(model(range(21 + passed), TRAIN), champion, best).message
    )


def test_a_model_may_trail_the_best_by_more_if_it_gains_on_the_champion():
    candidate = model(range(20, 50), TRAIN)
    assert judged(candidate, model(range(20, 51)), CHAMPION).passed
    assert "such losses add up" in judged(candidate, model(range(20, 49)), CHAMPION).message


def test_a_level_model_must_not_stray_from_what_the_other_models_find_in_running_text():
    slips, others = range(400, 430), [model(range(500 + 9 * one, 509 + 9 * one)) for one in range(3)]
    stray = model([*range(20), *slips], TRAIN)
    assert "the other recent models is 91.9 against 100.0" in judged(stray, others=others).message
    assert not judged(stray, others=others).passed
    assert judged(model(range(20), TRAIN), others=others).passed
    assert judged(stray, others=others[:2]).passed
    assert judged(stray, others=[model(dictionary="old")] * 3).passed
    assert not judged(stray, others=[*[stray] * 3, *others]).passed  # its twins have no vote
    assert judged(stray, others=[model(slips)] * 3).passed
    assert judged(model(slips, TRAIN), others=others).passed  # dev shows a gain
    assert not judged(model(range(20, 41), TRAIN), others=others).passed  # it gains nowhere


def test_a_correction_that_mends_the_running_text_outweighs_the_other_models_and_a_small_fall_on_dev():
    corrected = model([*range(20, 41), *range(400, 430)], [*TRAIN, Record("别名不是名。")])
    assert judged(corrected, others=[model()] * 3).passed


def test_sentences_that_the_champion_learned_do_not_count_for_it():
    champion = model(range(200, 260), train=[*DEV[:200], *TRAIN[:300]])
    found = judged(model([*range(70), *range(200, 230)], TRAIN), champion)
    assert found.passed and "without the 200 dev sentences" in found.message
    scored = Scored.of(champion, DEV, tuned_on=DEV[-1:])
    assert (scored.sentences, scored.left_out, scored.tuned) == (200, 200, True)
    assert scored.low < scored.f1 == pytest.approx(280 / 340) and scored.f1 < scored.high < scored.f1 + 0.06
    assert Scored.of(champion, DEV[:200], []) is None


def test_a_new_type_counts_neither_for_nor_against():
    champion = model(range(20), types="A")
    old_dev = [Record(one.text, [s for s in one.spans if s.label == "A"], {UNCOVERED: ["B"]}) for one in DEV]
    for dev in (DEV, old_dev):
        assert (
            "F1 97.14 against 97.14 for the champion, leaving aside the new B"
            in judged(model(range(20)), champion, dev=dev).message
        )
        assert not judged(model(range(40), TRAIN), champion, dev=dev).passed


@pytest.mark.parametrize("dev", [[], DEV[100:110]])
def test_without_enough_dev_a_model_that_lost_its_labels_is_refused(dev):
    assert judged(model(train=TRAIN[:400]), dev=dev).passed
    assert "100 labelled mentions, and the champion from 500" in judged(model(train=TRAIN[:100]), dev=dev).message
    assert not judged(model(train=TRAIN[:300]), model(train=TRAIN[:400]), CHAMPION, dev).passed


def test_a_few_labels_of_ones_own_replace_the_starters():
    starters = [sentence(number, **{STARTER: True}) for number in range(2000, 2300)]
    assert judged(model(train=TRAIN[:50]), model(train=starters), dev=[]).passed
    assert not judged(model(train=starters[:50]), model(train=starters), dev=[]).passed
    assert not judged(model(train=starters), model(train=[*starters, *TRAIN]), dev=[]).passed
