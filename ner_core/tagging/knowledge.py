"""What a knowledge base says of each unit: which labels the words before it announce, and which names cover it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ner_core.corpus.hashing import Array, rows_of, run_keys, running_keys
from ner_core.corpus.phrases import Phrases
from ner_core.corpus.records import Lang
from ner_core.corpus.units import units_of
from ner_core.tagging.sentences import Sentences

NAME = "name"
KINDS = ("prefix", "two-word prefix", NAME)
VALUES_PER_LABEL = 12
_LIKELY = 0.3


def index_phrases(texts: Sequence[str], lang: Lang) -> tuple[Phrases, Array]:
    """A case-sensitive index of the texts, and each text's row in it."""
    units = units_of(texts, lang).cased()
    keys = run_keys(units.keys, units.bounds)
    phrases = Phrases.build(np.unique(keys), [running_keys(units.keys, units.bounds)])
    return phrases, rows_of(phrases.keys, keys) - 1


class Knowledge(NamedTuple):
    keys: Array  # these two are the `Phrases`
    prefixes: Array
    reliability: Array  # [phrases, kinds, labels], 0 where nothing is known
    centres: Array  # [labels, vector size]: the mean word vector of each label's prefixes

    def values(self, sentences: Sentences) -> Array:
        """[units, labels * VALUES_PER_LABEL]"""
        units = sentences.cased
        matches = Phrases(self.keys, self.prefixes).match(units)
        values = np.zeros((len(units), VALUES_PER_LABEL, len(self.centres)), np.float32)

        followed = matches.where(units.remaining[matches.ends - 1] > 0)
        np.maximum.at(values[:, :2], followed.ends, self.reliability[followed.rows, :2])
        values[:, 2:4] = values[:, :2] > 0

        as_name = self.reliability[matches.rows, 2].max(1)
        for column, names in ((3, matches.where(as_name > 0)), (7, matches.where(as_name > _LIKELY).longest())):
            covered, name, roles = names.covered()
            np.maximum.at(values, (covered, column + roles), self.reliability[names.rows[name], 2])
        return values.reshape(len(units), VALUES_PER_LABEL * len(self.centres))
