"""Recipes: named settings for the one tagger and the one training loop. docs/recipes.md explains each."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError
from pydantic.dataclasses import dataclass

from ner_core.errors import EvertagError
from ner_core.learn.neural.settings import STRICT, NetworkSettings, Share
from ner_core.learn.paper_recipes import PAPER_RECIPES, Mining, SelfTraining
from ner_core.tagging.features import NEED_WORDS

PRETRAINED = frozenset({"elmo", "vectors"})  # the features that are learned from the pool


@dataclass(frozen=True, config=STRICT)
class Optimiser:
    """A run takes `epochs` passes over its data, but no fewer than `min_steps` and no more than `max_steps`."""

    epochs: PositiveFloat = 10  # passes over the training sentences
    min_steps: PositiveInt = 1500  # the fewest batches that a run takes
    max_steps: PositiveInt = 20_000  # the most batches that a run takes
    batch_size: PositiveInt = 16  # sentences a batch
    learning_rate: PositiveFloat = 0.005  # the peak rate of the dense layers
    pretrained_rate: PositiveFloat = 5e-5  # the peak rate of a transformer's own layers
    sparse_rate: PositiveFloat = 0.15  # the peak rate of the features' embeddings
    sparse_damping: PositiveFloat = 0.05  # slows the first steps of a rare feature's embedding
    weight_decay: NonNegativeFloat = 0.01  # how strongly dense weights are drawn to 0
    clip: PositiveFloat = 50  # the largest gradient norm
    decay: PositiveFloat = 0.8  # the last share of the steps, over which the rate falls
    checks: PositiveInt = 8  # how often a run scores dev and saves a checkpoint
    patience: PositiveInt = 4  # a run stops after this many checks with no new best
    threads: NonNegativeInt = 1  # the cores to use; 0 for all
    device: Literal["auto", "cpu", "cuda"] = "auto"  # auto takes a GPU if there is one

    def steps(self, sentences: int) -> int:
        return min(max(round(self.epochs * sentences / self.batch_size), self.min_steps), self.max_steps)


@dataclass(frozen=True, config=STRICT)
class Training(Optimiser):
    swapped_share: Share = 0.4  # the share of batches whose mentions are swapped for others
    max_swapped: PositiveInt = 20_000  # the most swapped copies that are made
    spoiled: NonNegativeFloat = 0  # further steps, as a share, on copies in lower case or without accents
    closing_share: Share = 0.1  # the last share of the steps, which is on gold labels alone
    rare_dropout: NonNegativeFloat = 5  # a feature seen n times is hidden with probability a / (a + n)
    feature_dropout: Share = 0.2  # the share of features that are hidden at random
    dictionary_dropout: Share = 0.3  # the share of sentences whose dictionary matches are hidden
    unit_dropout: Share = 0  # the share of units that are hidden altogether
    knowledge_dropout: Share = 0.05  # the share of sentences read without the knowledge base
    names: bool = True  # whether the knowledge base keeps names beside prefixes


@dataclass(frozen=True, config=STRICT)
class Pretraining(Optimiser):
    epochs: PositiveFloat = 4
    min_steps: PositiveInt = 300
    max_steps: PositiveInt = 6000
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 0.01
    weight_decay: NonNegativeFloat = 0.05
    clip: PositiveFloat = 1
    decay: PositiveFloat = 0.6
    checks: PositiveInt = 20
    patience: PositiveInt = 6
    threads: NonNegativeInt = 0
    size: PositiveInt = 192  # units in each layer of the language model
    max_tokens: PositiveInt = 10_000  # the most characters or syllables that it knows
    refresh: Share = 0.2  # the share of the pool that must be new before it trains again


@dataclass(frozen=True, config=STRICT)
class Vectors:
    path: Path | None = None  # a word2vec file, in place of training on the pool
    size: PositiveInt = 100  # values in a vector
    epochs: PositiveInt = 3  # passes that refine them
    max_words: PositiveInt = 100_000  # the most words that get a vector
    refresh: Share = 0.2  # the share of the pool that must be new before they are trained again


@dataclass(frozen=True, config=STRICT)
class Teacher(Training):
    name: str = ""  # a hub id, a folder or "none"; by default, one that suits the language
    epochs: PositiveFloat = 3
    swapped_share: Share = 0.25
    min_steps: PositiveInt = 200
    max_steps: PositiveInt = 2400
    spoiled: NonNegativeFloat = 0.17
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 0.002
    pretrained_rate: PositiveFloat = 8e-5
    clip: PositiveFloat = 5
    checks: PositiveInt = 4
    threads: NonNegativeInt = 0
    layers: PositiveInt | None = None  # how many of the encoder's lowest layers are kept; by default, all
    frozen_share: Share = 0.4  # the share of its layers, from the lowest, that are not tuned
    empty_weight: NonNegativeFloat = 1.5  # what a labelled sentence with no mention counts for
    units: NonNegativeInt = 500_000  # the characters or syllables of the pool that it labels
    refresh: Share = 0.1  # the share of the labels that must be new before it is tuned again


@dataclass(frozen=True, config=STRICT)
class Student(Training):
    epochs: PositiveFloat = 8
    max_steps: PositiveInt = 12_000
    batch_size: PositiveInt = 32
    max_swapped: PositiveInt = 100_000
    spoiled: NonNegativeFloat = 0.6
    closing_share: Share = 0
    pool: PositiveInt = 100_000  # the most sentences that its teachers label
    temperature: PositiveFloat = 1.5  # softens its teachers' probabilities
    gold_share: Share = 0.1  # the least share of the batches that are gold labels
    empty_weight: NonNegativeFloat = 0.4  # what a pool sentence with no mention counts for
    suspicion: Share = 0.2  # how likely a mention must be for the first pass to keep its stretch; 0 for no first pass


@dataclass(frozen=True, config=STRICT)
class Careful:
    doubt: Share = 0.05  # a sentence is read again if the student thinks a mistake in it this likely
    weight: Share = 0.4  # the transformer's part in the two readings' mean; the student has its views already


@dataclass(frozen=True, config=STRICT)
class Recipe:
    name: str
    network: NetworkSettings = NetworkSettings()
    training: Training = Training()
    elmo: Pretraining = Pretraining()
    vectors: Vectors = Vectors()
    self_training: SelfTraining = SelfTraining()
    knowledge: Mining = Mining()
    teacher: Teacher = Teacher()
    student: Student = Student()
    careful: Careful = Careful()
    first_teacher: Recipe | None = None  # with one, this recipe's own network is a student

    def __post_init__(self) -> None:
        features = self.network.features
        if "prefix" in features and "vectors" not in features:
            raise EvertagError("The feature prefix needs the feature vectors too.")
        if "prefix" in features and self.self_training.rounds:
            raise EvertagError("Self-training and the prefix knowledge base cannot be combined in one model.")
        if "transformer" in features:
            raise EvertagError("A transformer is a teacher only: use the recipe best, and teacher.name.")

    @property
    def segmented(self) -> bool:
        return bool(
            NEED_WORDS.intersection(self.network.features) or (self.first_teacher and self.first_teacher.segmented)
        )

    @property
    def rounds(self) -> int:
        return (self.first_teacher or self).self_training.rounds

    @property
    def base_network(self) -> NetworkSettings:
        """Classical self-training has no pre-labels."""
        return replace(self.network, prelabel_threshold=0) if self.self_training.rule == "classical" else self.network

    @property
    def uses_pool(self) -> bool:
        return bool(self.first_teacher or self.rounds or PRETRAINED.intersection(self.network.features))


_RECIPES: dict[str, dict[str, Any]] = {
    "fast": {"training": {"spoiled": 0.5}},
    **PAPER_RECIPES,
    "best": {
        "network": {
            "features": ("unit", "pair", "case", "affix", "entries"),
            "width": 40,
            "hidden": 32,
            "window": 0,
            "dropout": 0.15,
            "max_features": 150_000,
        }
    },
}


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any], path: str = "") -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if key not in base:
            nearest = get_close_matches(str(key), list(base), 1)
            hint = f"Did you mean {path}{nearest[0]}?" if nearest else f"The settings here are {', '.join(base)}."
            raise EvertagError(f"There is no recipe setting {path}{key}. {hint}")
        nested = isinstance(base[key], dict) and isinstance(value, Mapping)
        merged[key] = _merged(base[key], value, f"{path}{key}.") if nested else value
    return merged


def _first_teacher(given: Any) -> Recipe:
    """A recipe's name, or its settings with the name under `recipe`."""
    settings = dict(given) if isinstance(given, Mapping) else {"recipe": given}
    name = str(settings.pop("recipe", "fast"))
    if name == "best" or "first_teacher" in settings:
        raise EvertagError("first_teacher must be fast, scrner or deeplml, with no teacher of its own.")
    return recipe_named(name, settings)


def recipe_named(name: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    """The recipe, with any of its settings changed, as in `{"training": {"max_steps": 500}}`."""
    if name not in _RECIPES:
        raise EvertagError(f"There is no recipe {name!r}. The recipes are {', '.join(_RECIPES)}.")
    defaults = {key: value for key, value in asdict(Recipe(name)).items() if key != "name"}
    chosen = _merged(_merged(defaults, _RECIPES[name]), settings or {})
    if name == "best" or chosen["first_teacher"]:
        chosen["first_teacher"] = _first_teacher(chosen["first_teacher"] or {})
    try:
        return Recipe(name=name, **chosen)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise EvertagError(f"The recipe setting {where} cannot be {first['input']!r}: {first['msg']}.") from error
