"""The two papers' recipes, and the settings of their methods. docs/papers.md explains each."""

from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass

from ner_core.learn.neural.settings import STRICT, Share


@dataclass(frozen=True, config=STRICT)
class SelfTraining:
    rounds: NonNegativeInt = 0  # the most rounds
    rule: Literal["relabeled", "paper", "classical"] = "relabeled"  # how sentences are selected and labelled
    threshold: Share = 0.9  # how likely a labelling must be, under the rules paper and classical
    mention_threshold: Share = 0.1  # the same, for each mention, under the rule relabeled
    temperature: PositiveFloat = 2  # softens the probabilities under the rule relabeled
    empty_share: Share = 0.25  # the most of the selected sentences that hold no mention
    pool: PositiveInt = 20_000  # the sentences that each round labels
    per_round: PositiveInt = 5000  # the most sentences that a round selects
    steps: PositiveInt = 900  # a round's steps, on top of the base model's
    swapped_share: Share = 0.6  # as under training, in a round
    feature_dropout: Share = 0.4  # as under training, in a round
    unit_dropout: Share = 0.1  # as under training, in a round
    patience: PositiveInt = 2  # the rounds with no gain on dev that end self-training


@dataclass(frozen=True, config=STRICT)
class Mining:
    min_count: PositiveInt = 2  # how often a prefix or name must be seen to be kept (the paper's λ)
    max_passes: PositiveInt = 2  # the most times that a domain is tagged
    sentences: PositiveInt = 25_000  # the most that are mined of each domain


def _deeplml(units: int, batch_size: int, learning_rate: float) -> dict[str, Any]:
    features = ("unit", "bigram", "shape", "dictionary", "vectors", "pos", "letters", "prefix")
    sizes = {"width": 128, "hidden": units, "prefix_size": units, "window": 3}
    # Embeddings that learn quickly memorise the labels' names, which a new domain does not share.
    rates = {"learning_rate": learning_rate, "sparse_rate": 0.04}
    return {
        "network": {"features": features, "dropout": 0.5, **sizes},
        "training": {"batch_size": batch_size, "epochs": 3, "min_steps": 800, **rates},
    }


PAPER_RECIPES: dict[str, dict[str, Any]] = {
    "scrner": {
        "network": {
            "features": ("unit", "bigram", "shape", "affix", "segment", "dictionary", "elmo"),
            "width": 128,
            "hidden": 96,
            "prelabel_threshold": 0.9,
        },
        "training": {"min_steps": 500, "epochs": 15},
        "self_training": {"rounds": 2},
    },
    "deeplml": _deeplml(100, 20, 0.004),
    "deeplml-default": _deeplml(100, 40, 0.01),  # the two columns of the paper's Table 1
    "deeplml-adjusted": _deeplml(200, 64, 0.001),
}
