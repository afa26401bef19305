"""A network that has learned few labels by heart is far too sure of itself. A temperature fitted on dev mends that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ner_core.corpus.records import Record
from ner_core.tagging.tagger import Tagger

_TEMPERATURES = (1.0, 1.4, 2.0, 2.8, 4.0, 5.6)
_ENOUGH_RECORDS = 1000


def fitted_temperature(tagger: Tagger, dev: Sequence[Record]) -> float:
    """The one under which the scores of the predicted mentions best tell the right from the wrong (Brier score)."""
    sample = tagger.featurizer.sentences(dev[:: len(dev) // _ENOUGH_RECORDS + 1]).records

    def error(temperature: float) -> float:
        misses = []
        for gold, tagged in zip(sample, replace(tagger, temperature=temperature).stream(sample), strict=True):
            right = {span[:3] for span in gold.spans}
            misses += [(span.score or 0) - (span[:3] in right) for span in tagged.spans]
        return float(np.square(misses).sum())

    return min(_TEMPERATURES, key=error)
