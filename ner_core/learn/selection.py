"""Which sentences of the pool a model is sure enough of to learn from, and with what labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ner_core.corpus.records import Record, Span
from ner_core.corpus.units import text_keys
from ner_core.learn.job import Inputs
from ner_core.learn.recipes import SelfTraining
from ner_core.model.tagger import Tagger
from ner_core.model.tags import UNKNOWN

_CHUNK = 5000


@dataclass(frozen=True)
class Guess:
    """A model's labelling of a sentence."""

    record: Record
    probability: float  # of the whole labelling
    unsure: Record  # the same, with each stretch that the model doubts left unknown

    @property
    def probability_per_mention(self) -> float:
        """A long sentence is not less reliable for holding more decisions."""
        return self.probability ** (1 / max(len(self.record.spans), 1))


def sample_pool(inputs: Inputs, size: int) -> list[Record]:
    """Distinct unlabelled sentences, in a random order that depends on their content alone."""
    pool, lang = inputs.unlabelled, inputs.lang
    keys, places = np.unique(text_keys([record.text for record in pool], lang), return_index=True)
    labelled = text_keys([record.text for record in (*inputs.gold, *inputs.held_out)], lang)
    return [pool[place] for place in places[~np.isin(keys, labelled)][:size]]


def guesses(tagger: Tagger, records: Sequence[Record], sure: float) -> list[Guess]:
    found = []
    for first in range(0, len(records), _CHUNK):
        sentences = tagger.featurizer.sentences(records[first : first + _CHUNK])
        units, reading = sentences.units, tagger.read(sentences)
        mentions = tagger.tagset.decode(reading.tags)
        scores = reading.probability(mentions.starts, mentions.ends)
        every = np.arange(len(units))
        doubted = reading.probability(every, every + 1) < sure
        covered, mention, _ = mentions.covered()
        doubted[covered] = scores[mention] < sure
        starts, ends = (np.flatnonzero(doubted & ~units.shifted(doubted, side)) for side in (-1, 1))

        spans: list[list[Span]] = [[] for _ in sentences.records]
        labels = [*(tagger.labels[row] for row in mentions.rows), *[UNKNOWN] * len(starts)]
        starts, ends = np.append(mentions.starts, starts), np.append(mentions.ends - 1, ends)
        columns = units.owners[starts], units.starts[starts], units.ends[ends], np.append(scores, np.ones(len(ends)))
        for label, owner, start, end, score in zip(labels, *(column.tolist() for column in columns), strict=False):
            spans[owner].append(Span(start, end, label, sentences.records[owner].text[start:end], score))
        for record, own, start, end in zip(sentences.records, spans, units.bounds, units.bounds[1:], strict=False):
            whole = [span for span in own if span.label != UNKNOWN]
            partial = sorted(span for span in own if (span.score or 0) >= sure)
            probability = float(reading.probability(start, end)) if end > start else 0.0
            found.append(Guess(replace(record, spans=whole), probability, replace(record, spans=partial)))
    return found


def select(found: Sequence[Guess], settings: SelfTraining) -> dict[int, Record]:
    """The chosen sentences with their labels, by their place in `found`."""
    if settings.rule != "relabeled":
        passing = [place for place, guess in enumerate(found) if guess.probability > settings.threshold]
        passing.sort(key=lambda place: -found[place].probability)
        return {place: found[place].record for place in passing[: settings.per_round]}

    # The pool's order is random. Taking the surest first would pick short, empty sentences, which teach nothing.
    passing = [place for place, guess in enumerate(found) if guess.probability_per_mention > settings.mention_threshold]
    rich = [place for place in passing if any(span.label != UNKNOWN for span in found[place].unsure.spans)]
    empty = [place for place in passing if not found[place].record.spans]
    empty = empty[: int(settings.empty_share * settings.per_round)]
    return {place: found[place].unsure for place in sorted(rich[: settings.per_round - len(empty)] + empty)}
