"""The stages that a recipe learns in."""

from collections.abc import Iterator
from dataclasses import replace

from ner_core.learn.outcomes import Round, Snapshot
from ner_core.learn.recipes import Recipe
from ner_core.stages.gate import with_gate
from ner_core.stages.learning import Learning
from ner_core.stages.sources import listing_version
from ner_core.stages.stage import Stage
from ner_core.stages.standing import Standing


def _tagger_stages(recipe: Recipe) -> Iterator[Learning]:
    features, pretrained = recipe.network.features, list[str]()
    if "elmo" in features:
        pretrained.append("elmo")
        yield Learning(
            "elmo",
            "A two-layer bidirectional language model, pretrained on the pool.",
            "pretraining:pretrain",
            recipe,
            code=1,
            needs=["pool"],
            settings=recipe.elmo,
            standing=Standing("text", recipe.elmo.refresh, continues=True),
        )
    if "vectors" in features:
        pretrained.append("word_vectors")
        file = recipe.vectors.path
        yield Learning(
            "word_vectors",
            "Vectors of words and their units, from the pool or a word2vec file.",
            "vectors:learn_vectors",
            recipe,
            code=2,
            needs=["pool", "dictionary"],
            settings=(recipe.vectors, file and file.is_file() and listing_version((file,))),
            standing=Standing("text", recipe.vectors.refresh),
        )
    yield Learning(
        "base_model",
        "The tagger, trained on the labels.",
        "supervised:train_base",
        recipe,
        code=2,
        needs=["dictionary", *pretrained],
        settings=(recipe.base_network, recipe.training),
    )
    needs = ["dictionary", "pool", *pretrained, "base_model"]
    if recipe.self_training.rounds:
        yield Learning(
            "self_training",
            "One round: label the pool, add the surest sentences to the training set, and train again.",
            "self_training:train_round",
            recipe,
            code=2,
            needs=needs,
            settings=replace(recipe.self_training, rounds=0),  # more rounds leave the earlier ones as they are
            partitions="round",
            outcome=Round,
        )
    if "prefix" in features:
        yield Learning(
            "prefix_kb",
            "The lifelong knowledge base after this domain: the prefixes and names that announce each label.",
            "lifelong:absorb_domain",
            recipe,
            code=2,
            needs=needs,
            settings=recipe.knowledge,
            partitions="domain",
            outcome=Snapshot,
        )


def _student_stages(recipe: Recipe, first_teacher: list[str]) -> Iterator[Learning]:
    yield Learning(
        "teacher",
        "A pretrained transformer, fine-tuned on the labels.",
        "teacher:fine_tune",
        recipe,
        code=2,
        needs=["dictionary"],
        settings=replace(recipe.teacher, units=0),
        standing=Standing("labels", recipe.teacher.refresh),
    )
    yield Learning(
        "student",
        "The small tagger, taught by the slower models on the pool, and by the labels.",
        "student:teach",
        recipe,
        code=3,
        needs=["dictionary", "pool", *first_teacher, "teacher"],
        settings=(recipe.network, recipe.student, recipe.careful, recipe.teacher.units),
    )


def recipe_stages(recipe: Recipe) -> list[Stage]:
    """In order. The last is `candidate`, whose folder is a model for `Tagger.load`."""
    learned = list(_tagger_stages(recipe.first_teacher or recipe))
    # With no pool there is no snapshot, and the base model stands in.
    models = list(dict.fromkeys(["base_model", learned[-1].name]))
    if recipe.first_teacher:
        learned += _student_stages(recipe, models)
        models = ["teacher", "student"]
    candidate = Learning(
        "candidate",
        "The model that this recipe puts forward, with all that it needs inside.",
        "candidate:put_forward",
        recipe,
        code=2,
        needs=models,
        settings=(recipe.name, [one.settings for one in learned]),
    )
    return [*(one.as_stage() for one in learned), with_gate(candidate)]
