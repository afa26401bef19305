"""The order of a recipe's learning stages. `evertag train` and the assets both follow it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from ner_core.learn.recipes import Recipe


@dataclass(frozen=True)
class Stage:
    name: str
    description: str
    needs: tuple[str, ...]  # "labels", "dictionary", "pool" or earlier stages
    function: str  # in ner_core.learn; named, not imported, so that the graph loads without torch
    recipe: Recipe
    settings: Any  # all that the result depends on besides its needs
    partitions: Literal["round", "domain"] | None = None
    refresh: float | None = None  # a slow stage stands until this share of its one input is new to it
    continues: bool = False  # a slow stage that goes on from its last result


def _own_stages(recipe: Recipe) -> list[Stage]:
    stages: list[Stage] = []
    given: tuple[str, ...] = ("labels", "dictionary")
    if "elmo" in recipe.network.features:
        about, elmo = "A two-layer bidirectional language model, pretrained on the pool.", recipe.elmo
        function = "pretraining:pretrain"
        stages.append(Stage("elmo", about, ("pool",), function, recipe, elmo, refresh=elmo.refresh, continues=True))
    if "vectors" in recipe.network.features:
        about, own = "Vectors of words and their units, from the pool or a word2vec file.", recipe.vectors
        file = own.path and own.path.is_file() and (own.path.stat().st_size, own.path.stat().st_mtime_ns)
        function = "vectors:learn_vectors"
        stages.append(Stage("word_vectors", about, ("pool",), function, recipe, (own, file), refresh=own.refresh))
    given += tuple(stage.name for stage in stages)
    about, settings = "The tagger, trained on the labels.", (recipe.base_network, recipe.training)
    stages.append(Stage("base_model", about, given, "supervised:train_base", recipe, settings))
    needs = (*given, "pool", "base_model")
    if recipe.self_training.rounds:
        about = "One round: label the pool, add the surest sentences to the training set, and train again."
        rules = replace(recipe.self_training, rounds=0)  # more rounds leave the earlier ones as they are
        stages.append(Stage("self_training", about, needs, "self_training:train_round", recipe, rules, "round"))
    if "prefix" in recipe.network.features:
        about = "The lifelong knowledge base after this domain: the prefixes and names that announce each label."
        stages.append(Stage("prefix_kb", about, needs, "lifelong:absorb_domain", recipe, recipe.knowledge, "domain"))
    return stages


def stages_of(recipe: Recipe) -> tuple[Stage, ...]:
    """In order. The last is `candidate`, whose folder is a model for `Tagger.load`."""
    stages = _own_stages(recipe.first_teacher or recipe)
    # With no pool there is no snapshot, and the base model stands in.
    models = tuple(dict.fromkeys(("base_model", stages[-1].name)))
    if recipe.first_teacher:
        about, tuning = "A pretrained transformer, fine-tuned on the labels.", replace(recipe.teacher, units=0)
        stages.append(Stage("teacher", about, ("labels",), "teacher:fine_tune", recipe, tuning, refresh=tuning.refresh))
        about = "The small tagger, taught on the pool by the slower models and finished on the labels."
        needs = ("labels", "dictionary", "pool", *models, "teacher")
        settings = recipe.network, recipe.student, recipe.teacher.units
        stages.append(Stage("student", about, needs, "student:teach", recipe, settings))
        models = ("student",)
    about = "The model that this recipe puts forward, with all that it needs inside."
    return (*stages, Stage("candidate", about, ("labels", *models), "candidate:put_forward", recipe, recipe.name))
