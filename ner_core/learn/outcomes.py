"""What a learning stage says of its work. It is stored beside what the stage made."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from ner_core.learn.evaluation import Scores


class Outcome(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    scores: Scores | None = None  # on the dev set of the time
    best_model: str | None = None  # STAGE/VERSION of the model that it stands behind, if that is in another folder
    details: dict[str, Any] = {}  # for people; no code reads them


class Round(Outcome):
    """Of self-training. It carries on from the round before."""

    best_round: int = 0
    f1_by_round: list[float] = []  # on dev, from the base model on; empty with no dev set
    selected: int = 0
    stopped: str | None = None  # why neither this round nor any later one trains


class Snapshot(Outcome):
    """Of the knowledge base, after one more domain."""

    known_prefixes: int
    known_names: int
    left_out: bool = False  # dev says that this domain hurts, so the knowledge is as it was before
