"""A labelled sentence, and where it came from."""

from pathlib import Path
from typing import NamedTuple

from ner_core.corpus.records import Record


class Review(NamedTuple):
    """The greatest of a sentence's reviews holds. Nothing here changes when the files are copied."""

    time: float
    is_correction: bool  # and not a guess that was left as it was
    file_rank: int  # in the order of the config, then of the names


class Sentence(NamedTuple):
    record: Record
    file: Path
    split: str
    review: Review | None  # if it comes from a labelling tool
