"""The sentences whose correction would do most for the results: by the names that they show, and the table's cells.

Each function takes a domain's mentions, in the order of their texts, with the `key` of the sentence that each is in.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Record
from ner_core.store.shards import ID

if TYPE_CHECKING:  # the graph loads sooner without it
    import pandas as pd

_NAME = ["text", "label"]
_SURE_YET_WRONG = 0.2  # the chance that a name is wrong however sure the model is: it repeats its mistakes with ease
_CONFIRMED = 0.01  # what is left of the doubt about a name that the labels have


def _doubts(mentions: pd.DataFrame, labelled: Sequence[Record]) -> pd.Series:
    """For each mention, roughly the chance that its name is wrong."""
    by_name = mentions.groupby(_NAME)["score"]
    other_types = 1 - by_name.transform("size") / mentions.groupby("text")["score"].transform("size")
    doubts = np.maximum(1 - by_name.transform("mean"), other_types) + _SURE_YET_WRONG
    confirmed = {(span.text, span.label) for record in labelled for span in record.spans}
    is_confirmed = [name in confirmed for name in zip(mentions["text"], mentions["label"], strict=True)]
    return doubts * np.where(is_confirmed, _CONFIRMED, 1)


def by_names(mentions: pd.DataFrame, labelled: Sequence[Record], unlabelled: Array) -> Iterator[int]:
    """A sentence for each name, by the wrong mentions to expect of it. A sentence that is repeated counts once."""
    mentions = mentions.drop_duplicates(["key", *_NAME])
    mentions = mentions.assign(doubt=_doubts(mentions, labelled))
    stakes = mentions["doubt"] * mentions.groupby(_NAME)["key"].transform("size")
    ranked = mentions.assign(stake=stakes)[mentions["key"].isin(unlabelled)]
    # Of a name's mentions the surest is taken: if the name is wrong, the model has most to learn there.
    ranked = ranked.sort_values(["stake", "score", "key"], ascending=[False, False, True])
    yield from ranked.drop_duplicates(_NAME)["key"].tolist()


def cells_among(
    mentions: pd.DataFrame, columns: Mapping[str, str], fields: Mapping[str, Collection[str]]
) -> pd.DataFrame:
    """A page names its own object first. `columns` has each one's type, and `fields` those that a document fills."""
    firsts = mentions.drop_duplicates([ID, "label"])
    is_cell = [
        any(label == own and column not in fields.get(id, ()) for column, own in columns.items())
        for id, label in zip(firsts[ID], firsts["label"], strict=True)
    ]
    return firsts[np.array(is_cell, bool)]


def by_disagreement(mentions: pd.DataFrame, quick: Iterator[tuple[int, Record]]) -> Iterator[int]:
    """The sentences in which careful reading overruled the student. `quick` has the student's own tags, by key."""
    shown = mentions.drop_duplicates(["key", *_NAME]).sort_values("key")
    keys, names = shown["key"].to_numpy(), list(zip(shown["text"], shown["label"], strict=True))
    for key, record in quick:
        first, after = (keys.searchsorted(np.uint64(key), side) for side in ("left", "right"))
        if {*names[first:after]} != {(span.text, span.label) for span in record.spans}:
            yield key
