"""The parts of a track's config that say where its labels are, what to label next, and how models are judged."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from ner_core.formats.settings import Encoding
from ner_core.settings import ProjectPath, Settings, one_or_many

Paths = Annotated[tuple[ProjectPath, ...], one_or_many]


class LabelFiles(Settings):
    train: Paths = ()  # files or folders of labels to learn from
    dev: Paths = ()  # labels that choose the epoch, and that the gate judges on
    test: Paths = ()  # kept out of everything that is learned from, and scored beside dev
    encoding: Encoding = None
    types: Annotated[tuple[str, ...], one_or_many] = ()  # offered for labelling, before any label has them
    from_dictionary: dict[str, str] = Field(default_factory=dict)  # each dictionary type's label, while there are none
    covers: dict[ProjectPath, Annotated[tuple[str, ...], one_or_many]] = Field(
        default_factory=dict,
        description="For a label file or folder, the types that were looked for in it. Others are unknown there.",
    )
    trusted: Paths = Field(
        default=(), description="Label files or folders that are learned from even where they contradict the others."
    )

    @property
    def paths(self) -> tuple[Path, ...]:
        return (*self.train, *self.dev, *self.test)

    @model_validator(mode="after")
    def _names_labels(self) -> Self:
        for key in ("covers", "trusted"):
            for path in getattr(self, key):
                if not any(path.is_relative_to(own) or own.is_relative_to(path) for own in self.paths):
                    raise ValueError(f"`{key}` names {path}, which is not among the labels.")
        return self


class ReviewSettings(Settings):
    size: PositiveInt = 100  # training sentences in each domain's queue
    dev_size: NonNegativeInt = 200  # random sentences that are queued for a dev set that needs them


class GateSettings(Settings):
    type_drop: float = Field(
        default=0.02, ge=0, le=1, description="A fall in one type's F1, from 0 to 1, that is allowed even beyond noise."
    )
    type_support: PositiveInt = Field(
        default=10, description="The dev mentions that a type needs to be judged by itself."
    )
