"""The three outside baselines of SCRNER's Table 1, as rules of the one self-training loop."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ner_core import Record, Span, Tagger
from ner_core.corpus.hashing import Array, rows_of
from ner_core.learn.job import Job
from ner_core.learn.lesson import Lesson
from ner_core.learn.neural.elmo import LanguageModel
from ner_core.learn.selection import guesses
from ner_core.store.parquet import read_table
from ner_core.store.shards import ID
from ner_core.tagging.decoding import decode
from ner_core.tagging.lattice import IMPOSSIBLE
from ner_core.tagging.sentences import Encoded, Sentences
from ner_core.tagging.tags import UNKNOWN

_BANDS = 10  # of confidence
_SURE = 0.9
_SHORTEST_NAME = 2  # characters; a single one is part of too many other words
_NEIGHBOURS, _DIMENSIONS, _SWEEPS = 10, 64, 10
_GRAPH_WEIGHT = 0.3  # in the mean with the model's own probabilities
_PLAINLY_OUTSIDE = 0.98  # a unit this likely to be in no mention stays out of the graph
_SURE_TAG = 0.7
_BLOCK = 1024


def xu(job: Job, tagger: Tagger, pool: list[Record], taken: list[Record]) -> list[Lesson]:
    """Every sentence is learned from as the model labels it, as often as the model is confident of that."""
    bands = defaultdict(list)
    for guess in guesses(tagger, pool[: len(taken) + job.recipe.self_training.per_round]):
        bands[min(int(guess.probability * _BANDS), _BANDS - 1)].append(guess)
    total = sum(guess.probability for band in bands.values() for guess in band)
    return [
        Lesson([guess.record for guess in band], sum(guess.probability for guess in band) / total, gold=False)
        for _, band in sorted(bands.items())
    ]


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _with_unknown(record: Record, sure: Sequence[Span], doubted: Sequence[Span]) -> Record:
    """The sure mentions, and the rest of what the doubted ones cover as stretches that may hold anything."""
    free = np.zeros(len(record.text) + 2, np.int8)  # with a margin at each end
    for spans, value in ((doubted, 1), (sure, 0)):
        for span in spans:
            free[span.start + 1 : span.end + 1] = value
    edges = np.flatnonzero(np.diff(free)).reshape(-1, 2).tolist()
    unknown = [Span(start, end, UNKNOWN, record.text[start:end]) for start, end in edges]
    return replace(record, spans=sorted([*(span._replace(score=None) for span in sure), *unknown]))


def supported(softs: Sequence[Record], documents: Sequence[object]) -> list[Record]:
    """The sentences in which the model doubts or misses a name that it is sure of elsewhere in the document."""
    names: dict[object, dict[str, str]] = defaultdict(dict)
    for soft, document in zip(softs, documents, strict=True):
        names[document] |= {s.text: s.label for s in soft.spans if s.score > _SURE and len(s.text) >= _SHORTEST_NAME}
    taught = []
    for soft, document in zip(softs, documents, strict=True):
        sure = [span for span in soft.spans if span.score > _SURE]
        known = len(sure)
        for name in sorted(names[document], key=len, reverse=True):
            start = soft.text.find(name)
            other = Span(start, start + len(name), names[document][name], name)
            if start >= 0 and not any(_overlap(other, span) for span in sure):
                sure.append(other)
        if len(sure) > known:
            taught.append(_with_unknown(soft, sure, [span for span in soft.spans if span.score > 1 - _SURE]))
    return taught


def liao(job: Job, tagger: Tagger, pool: list[Record], taken: list[Record]) -> list[Lesson]:
    """Only labels that the document supports and the model does not yet know. It reads all of the pools."""
    tables = [read_table(file, [ID])[ID].to_pylist() for file in job.inputs.pools.values()]
    softs = [guess.soft for guess in guesses(tagger, job.inputs.unlabelled)]
    texts = {record.text for record in taken}
    new = [one for one in supported(softs, [name for table in tables for name in table]) if one.text not in texts]
    return [Lesson([*taken, *new[: job.recipe.self_training.per_round]])]


@torch.no_grad()
def _elmo_states(job: Job, sentences: Sentences, nodes: Array) -> torch.Tensor:
    """[nodes, dimensions]: the main components of ELMo's lower layer, of length 1."""
    model, vocabulary = LanguageModel.load(job.upstream["elmo"].folder)
    encoded = Encoded(sentences.units.bounds, {"ids": rows_of(vocabulary, sentences.units.keys)}, {})
    states = torch.zeros(len(sentences.units), 2 * model.tokens.embedding_dim)
    for batch in encoded.longest_first(4096):
        inputs, cells = encoded.padded(batch)
        real = np.arange(len(cells))[:, None] < inputs["lengths"]
        layers = model.eval().layers(torch.from_numpy(inputs["ids"]), torch.from_numpy(inputs["lengths"]))
        states[cells[real]] = layers[:, :, 0][torch.from_numpy(real)]
    centred = states[nodes] - states[nodes].mean(0)
    components = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -_DIMENSIONS:]
    return torch.nn.functional.normalize(centred @ components)


def propagated(states: torch.Tensor, chances: Array, fixed: Array) -> Array:
    """[nodes, tags]: each node that is not `fixed` is drawn half to its own `chances` and half to its neighbours'."""
    nearest = torch.cat([(block @ states.T).topk(_NEIGHBOURS + 1).indices[:, 1:] for block in states.split(_BLOCK)])
    spread = chances
    for _ in range(_SWEEPS):
        spread = np.where(fixed[:, None], chances, (chances + spread[nearest.numpy()].mean(1)) / 2)
    return spread


def luan(job: Job, tagger: Tagger, pool: list[Record], taken: list[Record]) -> list[Lesson]:
    """Tags are spread over a graph of similar units and decoded again. Those still unsure are summed out."""
    settings, gold, tagset = job.recipe.self_training, job.inputs.gold, tagger.tagset
    sentences = tagger.featurizer.sentences([*gold, *pool[: len(taken) + settings.per_round]])
    units, labelled = sentences.units, sentences.units.owners < len(gold)
    chances = replace(tagger, temperature=settings.temperature).read(sentences, with_marginals=True).marginals
    chances[labelled] = np.eye(len(tagset))[tagset.encode(sentences.records, units)[labelled]]
    nodes = np.flatnonzero(labelled | (chances[:, 0] < _PLAINLY_OUTSIDE))
    spread = propagated(_elmo_states(job, sentences, nodes), chances[nodes], labelled[nodes])
    chances[nodes] += _GRAPH_WEIGHT * (spread - chances[nodes])

    legal_moves = np.where(tagger.transitions > IMPOSSIBLE / 2, 0, tagger.transitions).astype(np.float32)
    tags = decode(np.log(chances + 1e-6), units.bounds, legal_moves).tags
    unsure = chances[np.arange(len(tags)), tags] < _SURE_TAG
    sure, doubted = ([[] for _ in sentences.records] for _ in range(2))

    def add(spans: list[list[Span]], first: int, after: int, label: str) -> None:
        owner, start, end = units.owners[first], int(units.starts[first]), int(units.ends[after - 1])
        spans[owner].append(Span(start, end, label, sentences.records[owner].text[start:end]))

    for first, after, label in zip(*tagset.decode(tags), strict=True):
        add(doubted if unsure[first:after].any() else sure, first, after, tagset.labels[label])
    for unit in np.flatnonzero(unsure):
        add(doubted, unit, unit + 1, UNKNOWN)
    return [Lesson(list(map(_with_unknown, sentences.records, sure, doubted, strict=True))[len(gold) :])]
