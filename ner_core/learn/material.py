"""A lesson as the arrays that training draws its batches from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.learn.lesson import Lesson
from ner_core.tagging.features import Featurizer
from ner_core.tagging.sentences import Encoded, Sentences
from ner_core.tagging.sieve import Excerpt
from ner_core.tagging.tags import OUTSIDE, Tagset

_LIKELY = 0.4


@dataclass(frozen=True)
class Material:
    encoded: Encoded
    targets: Callable[[Array], dict[str, Array]]  # what the network should say of any cells
    mentioned: Array  # whether each unit is likely to be in a mention
    share: float
    gold: bool

    @classmethod
    def of(cls, lesson: Lesson, sentences: Sentences, featurizer: Featurizer, tagset: Tagset) -> Material:
        encoded = replace(featurizer, knowledge=lesson.knowledge or featurizer.knowledge).encode(sentences)
        records, units = sentences.records, sentences.units
        if not lesson.gold:
            table, rows = tagset.encode_soft(records, units)
            mentioned = (table[:, OUTSIDE] < 1 - _LIKELY)[rows]
            return cls(encoded, lambda cells: {"marginals": table[rows[cells]]}, mentioned, lesson.share, False)
        tags, uncovered = tagset.encode(records, units), tagset.uncovered(records)

        def targets(cells: Array) -> dict[str, Array]:
            return {"tags": tags[cells], "uncovered": uncovered[units.owners[cells]]}

        return cls(encoded, targets, tags != OUTSIDE, lesson.share, True)

    def within(self, excerpt: Excerpt, part: float) -> Material:
        """With this part of the share, less that of the sentences of which nothing is left."""
        places = excerpt.places
        columns = {name: column[places] for name, column in self.encoded.columns.items()}
        encoded = Encoded(excerpt.bounds, columns, self.encoded.constants)
        share = self.share * part * float(np.mean(encoded.lengths > 0))
        return Material(encoded, lambda cells: self.targets(places[cells]), self.mentioned[places], share, self.gold)
