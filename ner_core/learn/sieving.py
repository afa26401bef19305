"""Fitting the student's first pass, and cutting its lessons as that pass will cut new text."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack
from sklearn.linear_model import SGDClassifier

from ner_core.corpus.hashing import Array
from ner_core.corpus.units import Units
from ner_core.learn.material import Material
from ner_core.tagging.features import Featurizer
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.sieve import OFFSETS, ROW_BITS, Excerpt, Sieve, rows_for

_STEPS_A_LOG_ODD = 128
_LARGEST_VOTE = 500  # so that the votes of 16 slots add up within 16 bits
_MOST_UNITS = 3_000_000  # to learn from
_MENTION_WEIGHT = 3

_WAVERING = 1.0  # in log-odds
_SIEVED = 0.8  # further steps, as a share, on sentences as the sieve cuts them


class _Example(NamedTuple):
    """A lesson's sentences, as the sieve learns from them."""

    units: Units
    keys: Array  # [units, slots]
    mentioned: Array  # whether each unit is likely to be in a mention


def _voters(example: _Example, chosen: Array) -> csr_matrix:
    """[chosen units, rows * offsets]: which entries of the table vote on each."""
    # Past a sentence's edge, `shifted` gives entry 0, which is then left out.
    entries = [
        example.units.shifted(slot * len(OFFSETS) + place, -offset)[chosen]
        for slot in rows_for(example.keys).astype(np.int32).T
        for place, offset in enumerate(OFFSETS)
    ]
    flat, firsts = np.stack(entries, 1).ravel(), len(entries) * np.arange(chosen.sum() + 1)
    return csr_matrix(((flat > 0).astype(np.float32), flat, firsts), (len(firsts) - 1, len(OFFSETS) << ROW_BITS))


def _fitted(examples: Sequence[_Example], suspicion: float, random: np.random.Generator) -> Sieve:
    """One that suspects each unit that is about this likely to be in a mention."""
    share = _MOST_UNITS / sum(len(one.units) for one in examples)
    chosen = [random.random(len(one.units)) < share for one in examples]
    mentioned = np.concatenate([one.mentioned[own] for one, own in zip(examples, chosen, strict=True)])
    schedule = {"max_iter": 3, "tol": None, "learning_rate": "constant", "eta0": 0.03, "average": True}
    model = SGDClassifier("log_loss", alpha=1e-6, fit_intercept=False, random_state=0, **schedule)
    weights = np.where(mentioned, _MENTION_WEIGHT, 1)
    model.fit(vstack(list(map(_voters, examples, chosen, strict=True))), mentioned, sample_weight=weights)
    votes = (model.coef_ * _STEPS_A_LOG_ODD).round().clip(-_LARGEST_VOTE, _LARGEST_VOTE)
    threshold = math.log(_MENTION_WEIGHT * suspicion / (1 - suspicion)) * _STEPS_A_LOG_ODD
    return Sieve(votes.astype(np.int16).reshape(-1, len(OFFSETS)), np.array(threshold, np.int16))


def _as_sieved(sieve: Sieve, example: _Example, random: np.random.Generator) -> Excerpt:
    """With all its mentions. The sieve knows these sentences too well, so its threshold wavers from one to the next."""
    units = example.units
    wavering = random.normal(0, _WAVERING * _STEPS_A_LOG_ODD, len(units.lengths))[units.owners]
    suspects = sieve.suspicion(example.keys, units.bounds) > sieve.threshold + wavering
    return Excerpt.around((suspects | example.mentioned).nonzero()[0], units.bounds)


def with_sieve(
    materials: Sequence[Material],
    sentences: Sequence[Sentences],
    featurizer: Featurizer,
    suspicion: float,
    random: np.random.Generator,
) -> tuple[Sieve, list[Material]]:
    """A sieve that has learned from the materials, and each of them as it cuts them."""
    pairs = zip(sentences, materials, strict=True)
    examples = [_Example(own.units, featurizer.keys(own)["ids"], material.mentioned) for own, material in pairs]
    sieve = _fitted(examples, suspicion, random)
    excerpts = [_as_sieved(sieve, example, random) for example in examples]
    cut = [material.within(excerpt, _SIEVED) for material, excerpt in zip(materials, excerpts, strict=True)]
    return sieve, cut
