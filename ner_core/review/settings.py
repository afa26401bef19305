"""The parts of a track's config that say where its labels are, and what to label next."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from ner_core.formats.settings import Encoding
from ner_core.settings import ProjectPath, Settings, one_or_many

Paths = Annotated[tuple[ProjectPath, ...], one_or_many]


class LabelFiles(Settings):
    train: Paths = ()
    dev: Paths = ()
    test: Paths = ()  # only kept out of everything that is learned from
    encoding: Encoding = None
    types: Annotated[tuple[str, ...], one_or_many] = ()  # offered for labelling, before any label has them
    from_dictionary: dict[str, str] = Field(default_factory=dict)  # each dictionary type's label, while there are none


class ReviewSettings(Settings):
    size: PositiveInt = 100  # training sentences in each domain's queue
    dev_size: NonNegativeInt = 200
