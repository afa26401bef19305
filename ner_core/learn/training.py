"""Training a tagger on lessons: gold sentences, their swapped copies, and sentences that a model labelled."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ner_core.corpus.hashing import Array, rows_of
from ner_core.corpus.records import Record
from ner_core.learn.evaluation import evaluate
from ner_core.learn.job import Run
from ner_core.learn.loop import device_for, optimise, seeded
from ner_core.learn.recipes import Training
from ner_core.model.features import Featurizer
from ner_core.model.knowledge import Knowledge
from ner_core.model.model import Model
from ner_core.model.network import Network, Pretrained
from ner_core.model.sentences import Sentences
from ner_core.model.settings import NetworkSettings
from ner_core.model.tags import FREE, Tagset
from ner_core.model.weights import learned_weights

_TABLE = "categories.table.weight"


@dataclass(frozen=True)
class Lesson:
    """Sentences that make up a share of the batches."""

    records: Sequence[Record]
    share: float = 1.0
    novelty: float = 1.0  # what one sighting of a feature counts for; less in copies of other sentences
    gold: bool = True  # only gold lessons are in the last steps
    knowledge: Knowledge | None = None  # in place of the model's, which would give the answers away


@dataclass(frozen=True)
class Design:
    """An untrained tagger."""

    network: NetworkSettings
    featurizer: Featurizer
    tagset: Tagset
    given: Pretrained


def _count_keys(
    featurizer: Featurizer, lessons: Sequence[tuple[Lesson, Sentences]], limit: int
) -> dict[str, tuple[Array, Array]]:
    """For each input, its commonest keys in sorted order, and how often each was seen."""
    found: dict[str, list[tuple[Array, Array]]] = {}
    for lesson, sentences in lessons:
        for name, keys in featurizer.keys(sentences).items():
            distinct, counts = np.unique(keys, return_counts=True)
            found.setdefault(name, []).append((distinct, counts * lesson.novelty))
    counted = {}
    for name, parts in found.items():
        keys, places = np.unique(np.concatenate([keys for keys, _ in parts]), return_inverse=True)
        totals = np.bincount(places, np.concatenate([counts for _, counts in parts]))
        kept = np.sort(np.argsort(-totals, kind="stable")[:limit])
        kept = kept[keys[kept] != 0] if name == "letters" else kept  # 0 pads a short unit
        counted[name] = keys[kept], totals[kept]
    return counted


def _carry_over(earlier: Model, model: Model) -> None:
    """Start from an earlier model's weights, row by row where the vocabulary has changed."""
    weights = learned_weights(earlier.network)
    if "ids" in model.featurizer.vocabularies:
        rows = rows_of(earlier.featurizer.vocabularies["ids"], model.featurizer.vocabularies["ids"])
        weights[_TABLE] = weights[_TABLE][np.append(0, rows)]
    model.network.load_state_dict(weights, strict=False)


def train(
    design: Design,
    lessons: Sequence[Lesson],
    steps: int,
    dev: Sequence[Record],
    settings: Training,
    run: Run,
    earlier: Model | None = None,
) -> tuple[Model, list[tuple[int, float]]]:
    """The trained model, and its F1 on `dev` by step."""
    read = [(one, design.featurizer.sentences(one.records)) for one in lessons if one.records and one.share]
    counted = _count_keys(design.featurizer, read, design.network.max_features)
    vocabularies = {name: keys for name, (keys, _) in counted.items()}
    if earlier:
        vocabularies |= {name: keys for name, keys in earlier.featurizer.vocabularies.items() if name != "ids"}
    featurizer = replace(design.featurizer, vocabularies={**design.featurizer.vocabularies, **vocabularies})
    with seeded(run.seed, settings.threads):
        model = Model(featurizer, design.tagset, Network(design.network, featurizer, design.tagset, design.given))
    if earlier:
        _carry_over(earlier, model)
    network = model.network.to(device_for(settings))

    random = np.random.default_rng(run.seed)
    encoded = [replace(featurizer, knowledge=one.knowledge or featurizer.knowledge).encode(s) for one, s in read]
    tags = [design.tagset.encode(sentences.records, sentences.units) for _, sentences in read]
    streams = [one.shuffled(np.arange(len(one.lengths)), settings.batch_size, random) for one in encoded]
    shares = np.array([lesson.share for lesson, _ in read])
    closing = shares * [lesson.gold for lesson, _ in read] if any(lesson.gold for lesson, _ in read) else shares
    order = [*_in_turn(shares, steps - (last := round(steps * 0.1))), *_in_turn(closing, last)]
    batches = [(number, next(streams[number])) for number in order]
    sightings = np.append(1, counted["ids"][1]) if "ids" in counted else np.ones(1)
    familiarity = torch.tensor(sightings / (sightings + settings.rare_dropout), dtype=torch.float32)
    kept_share = (1 - settings.feature_dropout) * familiarity

    def loss_of(batch: tuple[int, Array]) -> Tensor:
        inputs, cells = encoded[batch[0]].padded(batch[1])
        if "ids" in inputs:
            kept = torch.rand(inputs["ids"].shape) < kept_share[inputs["ids"]]
            if slots := featurizer.dictionary_slots:
                kept[..., -slots:] = torch.rand(cells.shape[1], 1) >= settings.dictionary_dropout
            inputs["ids"] *= kept.numpy()
        if "knowledge" in inputs:
            inputs["knowledge"] *= (torch.rand(cells.shape[1], 1) >= settings.knowledge_dropout).numpy()
        if settings.unit_dropout:
            inputs["shown"] = (torch.rand(*cells.shape, 1) >= settings.unit_dropout).numpy()
        tensors = network.tensors({**inputs, "tags": tags[batch[0]][cells]})
        return _loss(network, tensors)

    def for_tagging() -> Model:
        """Tagging hides no feature, so each is weighted by how often training showed it."""
        if not (settings.rescale and network.categories):
            return model
        copied = deepcopy(network, {id(design.given.elmo): design.given.elmo})  # but not the cache of layers
        copied.get_parameter(_TABLE).data *= familiarity[:, None].to(device_for(settings))
        return replace(model, network=copied)

    dev = featurizer.sentences(dev).records
    dev_f1 = (lambda: evaluate(for_tagging().tagger(), dev).f1) if dev else None
    history = optimise(network, batches, loss_of, dev_f1, settings, run)
    return for_tagging(), history


def _in_turn(shares: Array, steps: int) -> list[int]:
    """Lesson numbers, evenly interleaved in these shares."""
    due = np.zeros(len(shares))
    order = []
    for _ in range(steps):
        due += shares / shares.sum()
        order.append(int(due.argmax()))
        due[order[-1]] -= 1
    return order


def _loss(network: Network, batch: dict[str, Tensor]) -> Tensor:
    emissions, encoder_scores, window_scores = network(batch)
    tags, lengths = batch["tags"], batch["lengths"]
    if window_scores is not None:
        # Each path must also do the job alone: the sum of two taggers errs less than one that leans on the other.
        views = torch.cat([2 * encoder_scores, 2 * window_scores], 1)
        loss = network.crf.loss(views, lengths.repeat(2), tags.repeat(1, 2)).sum() / 2
    else:
        loss = network.crf.loss(emissions, lengths, tags).sum()
    if network.prelabels is not None:
        real = torch.arange(len(tags), device=tags.device)[:, None] < lengths
        softmax_scores = encoder_scores if window_scores is None else encoder_scores + window_scores
        loss = loss + 0.5 * functional.cross_entropy(
            softmax_scores[real], tags[real], ignore_index=FREE, reduction="sum"
        )
    return loss
