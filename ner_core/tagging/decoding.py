"""From the network's scores to mentions and their probabilities.

Most units are plainly outside any mention, and the lattice is spared them. That changes no tag, and drops only
mentions whose probability is under e to the power of minus the margin.
"""

from dataclasses import dataclass

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.tagging.lattice import IMPOSSIBLE, Lattice
from ner_core.tagging.sentences import Encoded
from ner_core.tagging.sieve import Excerpt
from ner_core.tagging.tags import BEGIN, END, INSIDE, OUTSIDE, SINGLE

_MARGIN = 7.0
_LATTICE_UNITS = 6000


@dataclass(frozen=True)
class Reading:
    """The best tag of each unit, and how sure the CRF is of any run of them within a sentence."""

    tags: Array
    opening: Array  # `opening[s] + closing[e]` is the log-probability of `tags[s : e + 1]`
    closing: Array
    marginals: Array  # [units, tags], if they were asked for

    def probability(self, starts: Array, ends: Array) -> Array:
        return np.exp(self.opening[starts] + self.closing[ends - 1])

    def sentence_probabilities(self, bounds: Array) -> Array:
        """Of each sentence's whole labelling; 1 for a sentence with no units."""
        filled, probabilities = np.diff(bounds) > 0, np.ones(len(bounds) - 1)
        probabilities[filled] = self.probability(bounds[:-1][filled], bounds[1:][filled])
        return probabilities

    def with_part(self, units: Array, part: Reading) -> Reading:
        """With another reading of some whole sentences, whose units are those marked."""
        merged = {name: column.copy() for name, column in vars(self).items()}
        for name, column in merged.items():
            column[units[: len(column)]] = getattr(part, name)
        return Reading(**merged)


def _in_doubt(emissions: Array, bounds: Array, moves: Array, margin: float) -> Array:
    """Whether each unit is in any mention that could come within the margin of O's in its place, on any path."""
    legal = moves > IMPOSSIBLE / 2
    entering = (moves - moves[:, :1])[legal[:, OUTSIDE]].max(0)
    leaving = (moves - moves[:1])[:, legal[OUTSIDE]].max(1)
    b, i, e, s = (np.arange(role, emissions.shape[1], 4) for role in (BEGIN, INSIDE, END, SINGLE))
    staying = moves[OUTSIDE, OUTSIDE]
    crossing = np.maximum(moves[b, e], moves[b, i] + moves[i, e] - moves[i, i]) - staying
    extras = np.stack([entering[b] + crossing, moves[i, i] - staying, leaving[e], entering[s] + leaving[s]], 1)
    gains = np.subtract(emissions.T[1:], emissions.T[:1].copy(), order="C").reshape(len(b), 4, len(emissions))
    gains += extras[..., None]
    begin, inside, end, single = gains.transpose(1, 0, 2)  # [labels, units]

    # A longer mention's gain is a term of its start plus a term of its end, so running maxima find the best.
    inner = inside.cumsum(1, np.float64)
    inner += IMPOSSIBLE * np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))  # none crosses into the next sentence
    opened = np.maximum.accumulate(begin - inner, 1)
    closed = np.maximum.accumulate((end - inside + inner)[:, ::-1], 1)[:, ::-1]
    joined = (opened[:, :-1] + closed[:, 1:]).max(0) > -margin
    doubted = single.max(0) > -margin
    doubted[1:] |= joined
    doubted[:-1] |= joined
    return doubted


def _stretches(emissions: Array, bounds: Array, moves: Array, margin: float) -> tuple[Array, Array]:
    """The units that are in doubt or next to one that is, and the bounds of their runs within a sentence."""
    doubted = _in_doubt(emissions, bounds, moves, margin)
    goes_on = np.ones(len(doubted) + 1, bool)
    goes_on[bounds] = False
    kept = doubted.copy()
    kept[1:] |= doubted[:-1] & goes_on[1:-1]
    kept[:-1] |= doubted[1:] & goes_on[1:-1]
    units = kept.nonzero()[0]
    return units, np.append((~(kept[units - 1] & goes_on[units])).nonzero()[0], len(units))


def decode(
    emissions: Array,
    bounds: Array,
    transitions: Array,
    temperature: float = 1.0,
    with_marginals: bool = False,
    excerpt: Excerpt | None = None,
) -> Reading:
    """`emissions` is [units, tags], and sentence i holds units `bounds[i]:bounds[i + 1]`.

    With an `excerpt`, they are those of its units alone, and all others are outside any mention.
    """
    size, excerpt = bounds[-1], excerpt or Excerpt.whole(bounds)
    rows, runs = _stretches(emissions, excerpt.runs, transitions, _MARGIN * temperature)
    units, stretches = excerpt.places[rows], Encoded(runs, {"emissions": emissions.take(rows, 0) / temperature}, {})
    tags, opening, closing, wholes = np.zeros(size, np.intp), np.zeros(size), np.zeros(size), np.zeros(size)
    marginals = np.zeros((size * with_marginals, emissions.shape[1]), np.float32)
    marginals[:, OUTSIDE] = 1
    for batch in stretches.longest_first(_LATTICE_UNITS):
        inputs, cells = stretches.padded(batch)
        lengths = inputs["lengths"]
        lattice = Lattice(inputs["emissions"], lengths, transitions / temperature)
        paths = lattice.best_paths()
        onward, backward = lattice.log_odds_along(paths)
        at_end = backward[lengths - 1, np.arange(len(batch))]
        real = np.arange(len(paths))[:, None] < lengths
        places = units[cells[real[:-1]]]
        # Stretches are independent, so the log-probabilities of whole ones add up along a sentence.
        wholes[units[cells[0]]] = onward[0] + at_end
        tags[places] = paths[real]
        opening[places] = (onward + at_end)[real]
        closing[places] = (backward - at_end)[real]
        if with_marginals:
            marginals[places] = lattice.marginals()[:, :-1].transpose(0, 2, 1)[real]
    so_far = wholes.cumsum()
    return Reading(tags, opening - so_far, closing + so_far, marginals)
