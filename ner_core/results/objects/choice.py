"""Which proposal fills each cell, if any. Pages with a field or a correction are examples to learn that from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.hashing import Array
from ner_core.results.arrays import codes_of, run_starts
from ner_core.store.files import fingerprint
from ner_core.store.shards import ID

_SURE = 0.5
_EXAMPLES = 4000  # proposals; so that one more page among many seldom changes what is learned
_PULL = 2.0  # towards the weights that hold without examples
# A page with no value is never an example. So what is judged well enough teaches nothing, or every score would rise.
_NEAR_ENOUGH = 0.25
_STEPS = 150


class Learned(NamedTuple):
    """What each cue is worth beyond its weight in `cues`."""

    cues: Array  # sorted
    weights: Array
    examples: int = 0

    @property
    def version(self) -> str:
        return fingerprint(self.cues.tolist(), self.weights.tolist())


def examples_in(proposals: pa.Table) -> pa.Table:
    """Those to learn from, in an order that depends on nothing but themselves."""
    examples = proposals.filter(pc.is_valid(proposals["right"])).select(["draw", "odds", "cues", "right"])
    return examples.sort_by("draw")[:_EXAMPLES]


def _flat(cues: pa.ChunkedArray) -> tuple[Array, Array]:
    """Every row's cues end to end, and the row of each."""
    lists = cues.combine_chunks()
    return lists.flatten().to_numpy(), pc.list_parent_indices(lists).to_numpy()


def _chance(odds: Array) -> Array:
    return 1 / (1 + np.exp(-odds))


def learn(tables: Iterable[pa.Table]) -> Learned:
    """Logistic regression on top of the given odds, by AdaGrad."""
    if not (found := [table for table in tables if len(table)]):
        return Learned(np.zeros(0, np.uint32), np.zeros(0))
    examples = examples_in(pa.concat_tables(found))
    keys, rows = _flat(examples["cues"])
    cues, columns = np.unique(keys, return_inverse=True)
    odds, right = examples["odds"].to_numpy(), examples["right"].to_numpy()
    weights, squares = np.zeros(len(cues)), np.full(len(cues), 1e-8)
    for _ in range(_STEPS):
        errors = _chance(odds + np.bincount(rows, weights[columns], len(odds))) - right  # (examples,)
        errors -= errors.clip(-_NEAR_ENOUGH, _NEAR_ENOUGH)
        slopes = np.bincount(columns, errors[rows], len(cues)) + _PULL * weights  # (cues,)
        squares += slopes**2
        weights -= 0.3 * slopes / np.sqrt(squares)
    return Learned(cues, weights.round(3), len(examples))


def chosen(proposals: pa.Table, learned: Learned) -> pa.Table:
    """A row for each cell that is filled, with its `score`. A given value has 1, and comes before the text."""
    keys, rows = _flat(proposals["cues"])
    at = learned.cues.searchsorted(keys)
    known = np.pad(learned.cues, (0, 1))[at] == keys
    extra = np.bincount(rows, np.pad(learned.weights, (0, 1))[at] * known, len(proposals))
    odds = pc.fill_null(proposals["odds"], np.inf).to_numpy() + extra
    cell = np.cumsum(run_starts(codes_of(proposals[ID]), codes_of(proposals["column"])))
    order = np.lexsort((-odds, cell))  # stable, so the earlier of two equals wins
    best = order[run_starts(cell[order])]
    cells = proposals.drop_columns(["draw", "odds", "cues", "right"]).take(best)
    cells = cells.append_column("score", pa.array(_chance(odds[best]).round(2)))
    return cells.filter(pc.field("value").is_valid() & (pc.field("score") > _SURE))
