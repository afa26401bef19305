"""The `student` stage: the small tagger, taught on the pool by the slow models and on the gold labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ner_core.corpus.records import Record
from ner_core.learn.calibration import cut_offs_by_rate, mention_rates
from ner_core.learn.job import Job, Run
from ner_core.learn.labelling import LabelledPool, labelled_pool
from ner_core.learn.lesson import Lesson
from ner_core.learn.neural.model import Model
from ner_core.learn.outcomes import Outcome
from ner_core.learn.recipes import Student
from ner_core.learn.supervised import design_for, scored, with_swapped
from ner_core.learn.swapping import Swapper
from ner_core.learn.training import train
from ner_core.tagging.tagger import Tagger

_MENTION_BONUS = 20  # a large pool's commonest features are everyday word pairs, which would crowd the names out
_ENOUGH_TO_SIEVE = 5000  # sentences with mentions; a first pass that has seen fewer would miss too much
_SCOUTS_STEPS = 0.25  # as a share of the most that the student takes
_QUICK_CUT_OFF, _CAREFUL_CUT_OFF = 0.3, 0.45  # for a type that is as common in running text as in the labels


def _reading_rules(job: Job, pool: LabelledPool, labels: tuple[str, ...]) -> dict[str, Any]:
    """For the model's card: the cut-offs that the pool's mention rates call for, and how to read carefully."""
    in_gold = mention_rates(job.inputs.gold)
    labelled = {label: in_gold[label] for label in labels}
    running = mention_rates(pool.whole) if pool.whole else labelled
    rules: dict[str, Any] = {"mention_rates": running, "cut_offs": cut_offs_by_rate(labelled, running, _QUICK_CUT_OFF)}
    if pool.weight:
        rules["careful"] = {
            "doubt": job.recipe.careful.doubt,
            "weight": job.recipe.careful.weight,
            "temperature": job.recipe.student.temperature,
            "cut_offs": cut_offs_by_rate(labelled, running, _CAREFUL_CUT_OFF),
        }
    return rules


def _taught(job: Job, pool: LabelledPool, settings: Student, dev: Sequence[Record], run: Run) -> tuple[Model, int]:
    """The model, and the steps that it was given."""
    inputs, rich, dull = job.inputs, pool.rich, pool.dull
    worth = max(len(rich) + settings.empty_weight * len(dull), 1)
    gold_share = max(settings.gold_share, len(inputs.gold) / (len(inputs.gold) + worth))
    weight = (1 - gold_share) / worth
    steps = settings.steps(len(rich) + len(dull) + len(inputs.gold))
    swapper = Swapper([*inputs.gold, *rich], inputs.entries, inputs.lang)
    lessons = [Lesson(dull, weight * settings.empty_weight * len(dull), gold=False)]
    for part in (Lesson(inputs.gold, gold_share), Lesson(rich, weight * len(rich), gold=False)):
        lessons += with_swapped(part, swapper, steps, settings, run.seed)
    suspicion = settings.suspicion if len(rich) + len(inputs.gold) >= _ENOUGH_TO_SIEVE else 0
    design = replace(design_for(job, job.recipe.network), mention_bonus=_MENTION_BONUS, suspicion=suspicion)
    return train(design, lessons, steps, dev, settings, run)[0], steps


def _scout(job: Job, pool: LabelledPool) -> Tagger:
    settings = job.recipe.student
    steps = max(round(_SCOUTS_STEPS * settings.max_steps), settings.steps(0))  # no fewer than any run takes
    brief = replace(settings, max_steps=steps, checks=1, spoiled=0, suspicion=0)
    run = Run(job.run.seed, lambda message: job.run.progress(f"the scout: {message}"))
    return _taught(job, pool, brief, [], run)[0].tagger()


def teach(job: Job) -> Outcome:
    pool = labelled_pool(job, partial(_scout, job))
    model, steps = _taught(job, pool, job.recipe.student, job.inputs.held_out, job.run)
    model.save(job.folder, {**job.card, **_reading_rules(job, pool, model.tagset.labels)})
    details = {"sentences": len(pool.rich) + len(pool.dull), "labelled_by/teacher": pool.by_transformer}
    return Outcome(scores=scored(model, job), details=details | {"teacher_weight": pool.weight, "steps": steps})
