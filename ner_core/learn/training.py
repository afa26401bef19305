"""Training a tagger on lessons: gold sentences, their swapped copies, and sentences that a model labelled."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Record
from ner_core.learn.evaluation import evaluate
from ner_core.learn.job import Run
from ner_core.learn.lesson import Lesson, spoiled
from ner_core.learn.loop import device_for, optimise, seeded
from ner_core.learn.material import Material
from ner_core.learn.neural.model import Model
from ner_core.learn.neural.network import Network, Pretrained
from ner_core.learn.neural.rounded_table import RoundedTable
from ner_core.learn.neural.settings import NetworkSettings
from ner_core.learn.recipes import Training
from ner_core.learn.sieving import with_sieve
from ner_core.store.files import fingerprint
from ner_core.tagging.features import Featurizer
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.tags import Tagset

_TABLE = "categories.table.weight"
_MISSED = 0.6  # the share of mentions that weak labels are taken to leave unknown
_MISSED_IF_UNCOVERED = 0.85  # truly all, but a type that nothing speaks against spreads to any unfamiliar text


@dataclass(frozen=True)
class Design:
    """An untrained tagger."""

    network: NetworkSettings
    featurizer: Featurizer
    tagset: Tagset
    given: Pretrained
    mention_bonus: float = 0  # what a feature's sighting within a mention adds to its claim to a row
    suspicion: float = 0  # how likely a mention must be for a first pass to keep it; 0 for no such pass


def _count_keys(design: Design, lessons: Sequence[tuple[Lesson, Sentences]]) -> dict[str, tuple[Array, Array]]:
    """For each input, the keys most worth a row, in sorted order, and how often each was seen."""
    found: dict[str, list[tuple[Array, Array, Array]]] = {}
    for lesson, sentences in lessons:
        in_mentions = design.tagset.located(sentences.records, sentences.units).covered()[0]
        for name, keys in design.featurizer.keys(sentences).items():
            for part, sightings, worth in ((keys, 1, 1), (keys[in_mentions], 0, design.mention_bonus)):
                distinct, counts = np.unique(part, return_counts=True)
                seen = counts * lesson.novelty
                found.setdefault(name, []).append((distinct, seen * sightings, seen * worth))
    counted = {}
    for name, parts in found.items():
        repeated, *weights = map(np.concatenate, zip(*parts, strict=True))
        keys, places = np.unique(repeated, return_inverse=True)
        totals, worths = (np.bincount(places, weight) for weight in weights)
        kept = np.sort(np.argsort(-worths, kind="stable")[: design.network.max_features])
        kept = kept[keys[kept] != 0] if name == "letters" else kept  # 0 pads a short unit
        counted[name] = keys[kept], totals[kept]
    return counted


def train(
    design: Design,
    lessons: Sequence[Lesson],
    steps: int,
    dev: Sequence[Record],
    settings: Training,
    run: Run,
) -> tuple[Model, list[tuple[int, float]]]:
    """The trained model, and its F1 on `dev` by step. Spoiled copies of the lessons take further steps."""
    if copies := spoiled(lessons, design.featurizer.lang, settings.spoiled, steps * settings.batch_size, run.seed):
        lessons, steps = [*lessons, *copies], round(steps * (1 + settings.spoiled))
    read = [(one, design.featurizer.sentences(one.records)) for one in lessons if one.records and one.share]
    counted = _count_keys(design, read)
    vocabularies = {name: keys for name, (keys, _) in counted.items()}
    featurizer = replace(design.featurizer, vocabularies={**design.featurizer.vocabularies, **vocabularies})
    with seeded(run.seed, settings.threads):
        model = Model(featurizer, design.tagset, Network(design.network, featurizer, design.tagset, design.given))
    network = model.network.to(device_for(settings))

    random = np.random.default_rng(run.seed)
    materials = [Material.of(lesson, sentences, featurizer, design.tagset) for lesson, sentences in read]
    if design.suspicion and "ids" in counted:
        sieve, cut = with_sieve(materials, [one for _, one in read], featurizer, design.suspicion, random)
        steps = round(steps * (1 + sum(one.share for one in cut) / sum(one.share for one in materials)))
        model, materials = replace(model, sieve=sieve), materials + cut
    batches = _batches(materials, steps, settings, random)
    sightings = np.append(1, counted["ids"][1]) if "ids" in counted else np.ones(1)
    familiarity = torch.tensor(sightings / (sightings + settings.rare_dropout), dtype=torch.float32)
    kept_share = (1 - settings.feature_dropout) * familiarity

    def loss_of(batch: tuple[Material, Array]) -> Tensor:
        material, chosen = batch
        inputs, cells = material.encoded.padded(chosen)
        if "ids" in inputs:
            kept = torch.rand(inputs["ids"].shape) < kept_share[inputs["ids"]]
            if slots := featurizer.dictionary_slots:
                kept[..., -slots:] = torch.rand(cells.shape[1], 1) >= settings.dictionary_dropout
            inputs["ids"] *= kept.numpy()
        if "knowledge" in inputs:
            inputs["knowledge"] *= (torch.rand(cells.shape[1], 1) >= settings.knowledge_dropout).numpy()
        if settings.unit_dropout:
            inputs["shown"] = (torch.rand(*cells.shape, 1) >= settings.unit_dropout).numpy()
        tensors = network.tensors({**inputs, **material.targets(cells)})
        return _loss(network, tensors)

    def for_tagging() -> Model:
        """Tagging hides no feature, so each is weighted by how often training showed it."""
        if not network.categories:
            return model
        copied = deepcopy(network, {id(design.given.elmo): design.given.elmo})  # but not the cache of layers
        table = copied.get_parameter(_TABLE).data
        table *= familiarity[:, None].to(table.device)
        table.copy_(RoundedTable(table)(slice(None)))  # as it will be stored, so that dev scores what users get
        return replace(model, network=copied)

    dev = featurizer.sentences(dev).records
    dev_f1 = (lambda: evaluate(for_tagging().tagger(), dev).f1) if dev else None
    # Lessons that models made may differ on a second try, and the same rows would then stand for other features.
    subject = fingerprint(steps, [keys.tolist() for keys in vocabularies.values()])
    history = optimise(network, batches, loss_of, dev_f1, settings, run, subject)
    return for_tagging(), history


def _batches(
    materials: Sequence[Material], steps: int, settings: Training, random: np.random.Generator
) -> list[tuple[Material, Array]]:
    """For each step, some sentences of one material."""
    streams = [
        one.encoded.shuffled(np.arange(len(one.encoded.lengths)), settings.batch_size, random) for one in materials
    ]
    shares, gold = np.array([one.share for one in materials]), np.array([one.gold for one in materials])
    last = round(steps * settings.closing_share)
    order = [*_in_turn(shares, steps - last), *_in_turn(shares * gold if gold.any() else shares, last)]
    return [(materials[number], next(streams[number])) for number in order]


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
    lengths, soft = batch["lengths"], "marginals" in batch
    tags = batch["marginals" if soft else "tags"]
    # Each path must also do the job alone: the sum of two taggers errs less than one that leans on the other.
    views = [emissions] if window_scores is None else [2 * encoder_scores, 2 * window_scores]
    read = torch.cat(views, 1), lengths.repeat(len(views)), torch.cat([tags] * len(views), 1)
    if soft:
        loss = network.crf.soft_loss(*read).sum() / len(views)
    else:
        missed = _MISSED_IF_UNCOVERED if batch["uncovered"].any() else _MISSED
        loss = network.crf.loss(*read, missed, batch["uncovered"].repeat(1, len(views), 1)).sum() / len(views)
    if network.prelabels is not None:
        real = torch.arange(len(tags), device=tags.device)[:, None] < lengths
        softmax_scores = encoder_scores if window_scores is None else encoder_scores + window_scores
        log_chances = softmax_scores[real].log_softmax(1)  # [units, tags]
        if soft:
            return loss - 0.5 * (log_chances * tags[real]).sum()
        allowed = network.crf.allowed(tags, batch["uncovered"])[real]
        return loss - 0.5 * log_chances.masked_fill(~allowed, -torch.inf).logsumexp(1).sum()
    return loss
