"""The network's settings, apart from the network so that a recipe can be read without torch."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass

STRICT = ConfigDict(extra="forbid")
Share = Annotated[float, Field(ge=0, lt=1)]
Feature = Literal[
    "unit", "bigram", "pair", "shape", "case", "affix", "dictionary", "entries", "segment", "word",
    "pos", "letters", "vectors", "prefix", "elmo", "transformer",
]  # fmt: skip


@dataclass(frozen=True, config=STRICT)
class NetworkSettings:
    # What the network is told of each unit.
    features: Annotated[tuple[Feature, ...], Field(min_length=1)] = ("unit", "bigram", "case", "affix", "dictionary")
    width: PositiveInt = 64  # values in a unit's embedding
    hidden: NonNegativeInt = 64  # units in each direction of the BiLSTM; 0 for none
    window: Literal[0, 1, 3, 5] = 5  # units that vote directly on each tag
    dropout: Share = 0.3  # the share of values that training hides
    prefix_size: PositiveInt = 100  # units in the prefix feature's layer
    prelabel_threshold: Share = 0.0  # how sure a pre-label must be; 0 for no pre-labels
    max_features: PositiveInt = 100_000  # the most features that get an embedding
