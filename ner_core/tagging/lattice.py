"""Linear-chain CRF inference over a padded batch, in numpy, for training and tagging alike.

One extra state, the edge, stands before a sentence and fills its padding. Start and end scores are then ordinary
transitions from and to it, and no loop needs a mask.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from ner_core.corpus.hashing import Array

IMPOSSIBLE = -1e4
# Scores this far under a unit's best are raised to it, so that a legal path cannot underflow to nothing.
_FLOOR = -200.0


class Lattice:
    """`transitions` is [tags + 1, tags + 1] with the edge last. Arrays are [steps, states, sentences]."""

    def __init__(self, emissions: Array, lengths: Array, transitions: Array) -> None:
        steps, sentences, tags = emissions.shape
        self.transitions = transitions
        self.edge = tags
        inside = (np.arange(steps + 1)[:, None] < lengths)[:, None]
        self.scores = np.empty((steps + 1, tags + 1, sentences), np.float32)
        self.scores[:-1, :-1] = emissions.transpose(0, 2, 1)
        np.copyto(self.scores, IMPOSSIBLE, where=~inside)
        self.scores[:, -1:] = np.where(inside, IMPOSSIBLE, 0)

    def best_paths(self) -> Array:
        """[steps + 1, sentences]: Viterbi's tags, and the edge in the padding."""
        best = self.scores.copy()
        moves = self.transitions[:, :, None]
        best[0] += moves[self.edge]
        for before, now in pairwise(best):
            now += np.maximum.reduce(before[:, None] + moves)
        paths = np.full((len(best), best.shape[2]), self.edge)
        for step in range(len(best) - 2, -1, -1):
            (best[step] + self.transitions.take(paths[step + 1], 1)).argmax(0, paths[step])
        return paths

    @cached_property
    def _sweeps(self) -> tuple[Array, Array, Array, Array]:
        """Forward and backward weights, each unit's weights over its step's total, and each total's logarithm."""
        peaks = self.scores.max(1, keepdims=True)
        weights = np.exp(np.maximum(self.scores - peaks, _FLOOR), dtype=np.float64)
        weights *= self.scores > IMPOSSIBLE / 2
        moves = np.exp(self.transitions, dtype=np.float64)
        into = moves.T.copy()
        forward, backward = weights.copy(), np.ones_like(weights)
        totals: Array = np.empty(peaks.shape)
        reach = moves[self.edge, :, None]
        for now, total in zip(forward, totals, strict=True):
            now *= reach
            now /= np.add.reduce(now, 0, out=total, keepdims=True)
            reach = into.dot(now)
        weights /= totals
        for step in range(len(weights) - 1, 0, -1):
            moves.dot(weights[step] * backward[step], backward[step - 1])
        return forward, backward, weights, (np.log(totals) + peaks)[:, 0]

    def log_partition(self) -> Array:
        return self._sweeps[3].sum(0)

    def marginals(self) -> Array:
        """The probability of each state at each step."""
        return self._sweeps[0] * self._sweeps[1]

    def expected_moves(self, sentence_weights: Array) -> Array:
        """How often each transition is taken, summed over the sentences with these weights."""
        forward, backward, weights, _ = self._sweeps
        onward = weights * backward * sentence_weights
        moves = np.tensordot(forward[:-1], onward[1:], ((0, 2), (0, 2)))
        moves[self.edge] += onward[0].sum(1)
        return moves * np.exp(self.transitions)

    def log_odds_along(self, paths: Array) -> tuple[Array, Array]:
        """Two [steps + 1, sentences] arrays: `opening[s] + closing[e]` is the log-probability of `paths[s : e + 1]`."""
        forward, backward, weights, _ = self._sweeps
        taken = np.arange(len(paths))[:, None], paths, np.arange(paths.shape[1])
        gains = np.log(weights[taken])
        gains[1:] += self.transitions[paths[:-1], paths[1:]]
        running = gains.cumsum(0)
        return np.log(forward[taken]) - running, np.log(backward[taken]) + running
