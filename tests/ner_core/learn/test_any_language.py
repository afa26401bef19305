from dataclasses import replace

import pytest

from ner_core import Tagger

QUICK = {"network": {"width": 16, "hidden": 8}, "training": {"max_steps": 40, "checks": 1}}


@pytest.mark.parametrize("recipe", ["fast", "deeplml"])
def test_a_recipe_learns_english(learner, recipe):
    tagger = Tagger.load(learner(recipe, "en").ensure("candidate").path)
    (record,) = tagger.tag(["Mr. Owen Tate said that Coastal Rail would stop in Stonegate."])
    assert [span[2:4] for span in record.spans] == [("PER", "Owen Tate"), ("ORG", "Coastal Rail"), ("LOC", "Stonegate")]


def test_a_transformer_teaches_english_and_reads_it_carefully(learner, encoder):
    teacher = {"name": encoder, "max_steps": 20, "checks": 1, "units": 1000}
    settings = {"first_teacher": QUICK, "teacher": teacher, "student": {"max_steps": 150}}
    learning = learner("best", "en", settings, dev=None)
    assert learning.ensure("student").outcome.details["labelled_by/teacher"] > 0
    tagger = Tagger.load(learning.ensure("candidate").path, careful=True)
    # This encoder knows no English, so it reads every sentence but has little say.
    careful = replace(tagger, rereading=tagger.rereading._replace(doubt=0, weight=0.01))
    quick, reread = (
        one.tag(["The ferry sails to Gull Island."])[0] for one in (replace(tagger, rereading=None), careful)
    )
    assert [span[2:4] for span in reread.spans] == [span[2:4] for span in quick.spans] == [("LOC", "Gull Island")]
    assert reread.spans[0].score != quick.spans[0].score
