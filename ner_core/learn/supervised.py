"""The `base_model` stage, and the parts of it that later stages train with too."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import torch

from ner_core.corpus.hashing import Array
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Record
from ner_core.errors import EvertagError
from ner_core.learn.evaluation import Scores, evaluate
from ner_core.learn.evidence import gold_evidence, knowledge_of
from ner_core.learn.job import Job, Run
from ner_core.learn.lesson import Lesson
from ner_core.learn.neural.elmo import FrozenLayers, LanguageModel
from ner_core.learn.neural.model import Model
from ner_core.learn.neural.network import Pretrained
from ner_core.learn.neural.settings import NetworkSettings
from ner_core.learn.outcomes import Outcome
from ner_core.learn.recipes import Training
from ner_core.learn.swapping import Swapper
from ner_core.learn.training import Design, train
from ner_core.learn.vectors import load_vectors
from ner_core.tagging.features import NEED_DICTIONARY, Featurizer
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.tags import UNKNOWN, Tagset
from ner_core.tagging.variants import Variants

MAX_LABELS = 64
_FOLDS = 5
_FOLD_RUN = 400  # sentences in a row, so that a document's sentences mostly share a fold


@lru_cache(maxsize=1)
def _elmo(folder: Path) -> tuple[FrozenLayers, Array]:
    """Kept from round to round, with its cache of layers."""
    model, vocabulary = LanguageModel.load(folder)
    return FrozenLayers(model), vocabulary


def design_for(job: Job, network: NetworkSettings) -> Design:
    inputs = job.inputs
    labels = tuple(sorted({span.label for record in inputs.gold for span in record.spans} - {UNKNOWN}))
    if len(labels) > MAX_LABELS:
        raise EvertagError(f"The labels have {len(labels)} entity types; at most {MAX_LABELS} can be learned.")
    is_weak = any(span.label == UNKNOWN for record in inputs.gold for span in record.spans)
    if is_weak and not LANGUAGES[inputs.lang].spaced:
        # The labels are dictionary matches, and a network that saw those would learn only to repeat them.
        # In a spaced language they hold unlisted names too.
        network = replace(network, features=tuple(name for name in network.features if name not in NEED_DICTIONARY))
    given, vocabularies = Pretrained(), {}
    if "elmo" in network.features:
        layers, vocabularies["elmo"] = _elmo(job.upstream["elmo"].folder)
        given = replace(given, elmo=layers)
    if "vectors" in network.features:
        vocabularies["vectors"], vectors = load_vectors(job.upstream["word_vectors"].folder)
        given = replace(given, vectors=torch.from_numpy(vectors))
    variants = Variants.suiting(inputs.gold, inputs.lang)
    featurizer = Featurizer(
        inputs.lang, network.features, vocabularies, inputs.entries, inputs.segmenter, variants=variants
    )
    return Design(network, featurizer, Tagset(labels), given)


def with_swapped(lesson: Lesson, swapper: Swapper, steps: int, settings: Training, seed: int) -> list[Lesson]:
    """The lesson and its swapped copies, which share its place in a run of `steps`."""
    share = lesson.share * settings.swapped_share
    count = round(min(steps * settings.batch_size * share, settings.max_swapped * lesson.share))
    copies = swapper.swapped(lesson.records, count, seed)
    novelty = lesson.novelty * min(0.5, 0.3 * len(lesson.records) / max(count, 1))
    return [replace(lesson, share=lesson.share - share), replace(lesson, records=copies, share=share, novelty=novelty)]


def _cross_fitted(job: Job, design: Design, gold: Sequence[Record]) -> tuple[Design, list[Lesson]]:
    """Each fold is read with the knowledge of the others only, so the network learns how far to trust it."""
    assert design.given.vectors is not None
    vectors = design.featurizer.vocabularies["vectors"], design.given.vectors.numpy()
    run = max(min(_FOLD_RUN, len(gold) // _FOLDS), 1)
    folds = [index // run % _FOLDS for index in range(len(gold))]

    def known(left_out: int | None) -> Featurizer:
        others = [record for record, fold in zip(gold, folds, strict=True) if fold != left_out]
        evidence = gold_evidence(Sentences(others, job.inputs.lang), job.recipe.training.names)
        return replace(
            design.featurizer, knowledge=knowledge_of(evidence, design.tagset.labels, vectors, job.inputs.lang)
        )

    lessons = []
    for number in range(_FOLDS):
        records = [record for record, fold in zip(gold, folds, strict=True) if fold == number]
        lessons.append(Lesson(records, len(records) / len(gold), knowledge=known(number).knowledge))
    return replace(design, featurizer=known(None)), lessons


def scored(model: Model, job: Job) -> Scores | None:
    return evaluate(model.tagger(), job.inputs.held_out) if job.inputs.held_out else None


def train_on_gold(job: Job, design: Design, run: Run) -> tuple[Model, int]:
    """The model, and the steps that it took."""
    inputs, settings = job.inputs, job.recipe.training
    gold = design.featurizer.sentences(inputs.gold).records
    design, parts = (
        _cross_fitted(job, design, gold) if "prefix" in design.network.features else (design, [Lesson(gold)])
    )
    steps = settings.steps(len(gold))
    lessons = []
    for part in parts:
        swapper = Swapper(part.records, inputs.entries, inputs.lang)
        lessons += with_swapped(part, swapper, steps, settings, run.seed)
    model, history = train(design, lessons, steps, inputs.held_out, settings, run)
    return model, history[-1][0] if history else steps


def train_base(job: Job) -> Outcome:
    model, steps = train_on_gold(job, design_for(job, job.recipe.base_network), job.run)
    model.save(job.folder, job.card)
    return Outcome(scores=scored(model, job), details={"sentences": len(job.inputs.gold), "steps": steps})
