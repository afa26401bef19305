"""Which sentences of the pool a model is sure enough of to learn from, and with what labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.phrases import Matches
from ner_core.corpus.records import Record, Span
from ner_core.corpus.units import text_keys
from ner_core.learn.job import Inputs
from ner_core.learn.paper_recipes import SelfTraining
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.tagger import Tagger

_CHUNK = 5000
_WORTH_LEARNING = 0.2  # expected mentions
_BOLDNESS = 2  # multiplies a mention's odds: taggers with few labels miss more mentions than they invent
_NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Guess:
    """A model's labelling of a sentence."""

    record: Record
    probability: float  # of the whole labelling
    soft: Record  # with every mention that the model thinks possible, overlapping or not, and its probability
    units: int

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


def _spans_of(sentences: Sentences, mentions: Matches, scores: Array, labels: Sequence[str]) -> list[list[Span]]:
    units, records = sentences.units, sentences.records
    columns = units.owners[mentions.starts], units.starts[mentions.starts], units.ends[mentions.ends - 1], mentions.rows
    spans: list[list[Span]] = [[] for _ in records]
    for owner, start, end, row, score in sorted(zip(*(one.tolist() for one in (*columns, scores)), strict=True)):
        spans[owner].append(Span(start, end, labels[row], records[owner].text[start:end], score))
    return spans


def guesses(tagger: Tagger, records: Sequence[Record]) -> list[Guess]:
    found = []
    for first in range(0, len(records), _CHUNK):
        chunk = records[first : first + _CHUNK]
        sentences = tagger.featurizer.sentences(chunk)
        reading, units = tagger.read(sentences, with_marginals=True), sentences.units
        mentions = tagger.tagset.decode(reading.tags)
        best = _spans_of(sentences, mentions, np.ones(len(mentions.rows)), tagger.labels)
        possible = _spans_of(sentences, *tagger.tagset.decode_soft(reading.marginals), tagger.labels)
        columns = reading.sentence_probabilities(units.bounds).tolist(), units.lengths.tolist()
        for record, hard, soft, probability, size in zip(chunk, best, possible, *columns, strict=True):
            found.append(Guess(replace(record, spans=hard), probability, replace(record, spans=soft), size))
    return found


def averaged(opinions: Sequence[Record], weights: Sequence[float] = ()) -> Record:
    """The mean of several models' soft labels for one sentence."""
    weights = weights or [1] * len(opinions)
    scores: dict[Span, float] = defaultdict(float)
    for opinion, weight in zip(opinions, weights, strict=True):
        for span in opinion.spans:
            scores[span._replace(score=None)] += (span.score or 1) * weight / sum(weights)
    return replace(opinions[0], spans=[span._replace(score=scores[span]) for span in sorted(scores)])


def sharpened(soft: Record) -> Record:
    """A mean of softened opinions is too timid, and a model that learns it drops mentions. So the odds are squared."""

    def surer(chance: float) -> float:
        support = _BOLDNESS * chance**2
        return support / (support + (1 - chance) ** 2)

    spans = [span._replace(score=surer(span.score or 1)) for span in soft.spans]
    return replace(soft, spans=[span for span in spans if (span.score or 1) > _NEGLIGIBLE])


def may_hold_mention(soft: Record) -> bool:
    return sum(span.score or 1 for span in soft.spans) > _WORTH_LEARNING


def select(found: Sequence[Guess], settings: SelfTraining) -> dict[int, Record]:
    """The chosen sentences with their labels, by their place in `found`."""
    if settings.rule != "relabeled":
        passing = [place for place, guess in enumerate(found) if guess.probability > settings.threshold]
        passing.sort(key=lambda place: -found[place].probability)
        return {place: found[place].record for place in passing[: settings.per_round]}

    # The pool's order is random. Taking the surest first would pick short, empty sentences, which teach nothing.
    passing = [place for place, guess in enumerate(found) if guess.probability_per_mention > settings.mention_threshold]
    rich = [place for place in passing if may_hold_mention(found[place].soft)]
    empty = sorted({*passing} - {*rich})[: int(settings.empty_share * settings.per_round)]
    return {place: found[place].soft for place in sorted(rich[: settings.per_round - len(empty)] + empty)}
