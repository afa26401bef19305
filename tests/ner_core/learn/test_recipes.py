"""Every recipe trains in either language, and its saved model answers as the network that was trained."""

import pytest
import torch

from ner_core import EvertagError, Record, Span, Tagger
from ner_core.corpus.record_tables import write_records
from ner_core.learn.neural.model import Model
from ner_core.learn.recipes import recipe_named


@pytest.mark.parametrize(
    ("recipe", "lang"),
    [("fast", "zh"), ("fast", "vi"), ("scrner", "zh"), ("scrner", "vi"), ("deeplml", "vi"), ("deeplml", "zh")],
)
def test_the_saved_model_gives_the_training_networks_answers(learner, recipe, lang, tmp_path, monkeypatch):
    learning, trained, save = learner(recipe, lang, folder=tmp_path), [], Model.save
    monkeypatch.setattr(Model, "save", lambda model, *more: trained.append(model) or save(model, *more))
    base = learning.ensure("base_model")
    assert base.outcome.scores.f1 > 0.3
    texts = ["", "唐", *(record.text for record in learning.inputs.held_out)]
    saved, live = (
        [span for one in tagger.tag(texts) for span in one.spans]
        for tagger in (Tagger.load(base.path), trained[0].tagger())
    )
    assert [span[:4] for span in saved] == [span[:4] for span in live]
    assert [span.score for span in saved] == pytest.approx([span.score for span in live], abs=0.005)


def test_the_seed_alone_decides_the_model(learner, tmp_path):
    def network(name, seed):
        torch.rand(len(name))
        made = learner("fast", "zh", {"training": {"max_steps": 10}}, tmp_path / name, seed).ensure("candidate")
        return (made.path / "network.onnx").read_bytes()

    assert network("one", 1) == network("again", 1) != network("other", 2)


def test_a_model_with_no_dev_set_is_marked_unscored(learner):
    made = learner("fast", "zh", {"training": {"max_steps": 5}}, dev=None).ensure("candidate")
    assert Tagger.load(made.path).card["scores"] is None
    assert made.outcome.scores is None


@pytest.mark.parametrize("recipe", ["scrner", "deeplml"])
def test_one_labelled_sentence_and_no_raw_text_are_enough_to_finish(learner, recipe, tmp_path):
    write_records(tmp_path / "train", [Record("商代的铜鼎。", [Span(0, 2, "CRD", "商代")])])
    learning = learner(
        recipe, "zh", {"training": {"max_steps": 40}}, tmp_path, train=tmp_path / "train", dev=None, pools={}
    )
    (tagged,) = Tagger.load(learning.ensure("candidate").path).tag(["商代的铜鼎。"])
    assert [span.text for span in tagged.spans] == ["商代"]


def test_labels_with_no_entity_are_refused(learner, tmp_path):
    write_records(tmp_path / "train", [Record("Không có ai.")])
    with pytest.raises(EvertagError, match="hold no entity"):
        learner("fast", "vi", train=tmp_path / "train").ensure("base_model")


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("quick", {}, "The recipes are"),
        ("fast", {"training": {"max_step": 1}}, "Did you mean training.max_steps"),
        ("fast", {"network": {"dropout": 3}}, "network.dropout cannot be 3"),
        ("fast", {"network": {"features": ["prefix"]}}, "needs the feature vectors"),
        ("deeplml", {"self_training": {"rounds": 2}}, "cannot be combined"),
        ("best", {"first_teacher": "best"}, "first_teacher must be"),
    ],
)
def test_a_bad_setting_is_named(name, settings, message):
    with pytest.raises(EvertagError, match=message):
        recipe_named(name, settings)
