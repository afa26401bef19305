"""The `student` stage: the small tagger, taught on the pool by the slow models and finished on gold labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from ner_core.corpus.records import Record
from ner_core.learn.candidate import best_tagger
from ner_core.learn.job import Artifact, Job
from ner_core.learn.outcomes import Outcome
from ner_core.learn.selection import Guess, guesses, may_hold_mention, sample_pool
from ner_core.learn.supervised import design_for, scored, with_swapped
from ner_core.learn.swapping import Swapper
from ner_core.learn.training import Lesson, train

_OVERHEAD = 10  # the units that any sentence is taken to cost, so that scraps do not come first
_ENOUGH = 5000  # sentences labelled by the transformer
_MENTION_BONUS = 20  # a large pool's commonest features are everyday word pairs, which would crowd the names out


def _most_doubted(found: Sequence[Guess], budget: int) -> list[Record]:
    """The transformer's time goes where the quicker model has the most doubt for each unit."""
    ordered = sorted(found, key=lambda guess: (guess.probability - 1) / (guess.units + _OVERHEAD))
    sizes = accumulate(guess.units for guess in ordered)
    return [guess.record for guess, size in zip(ordered, sizes, strict=True) if size <= budget]


def _taught(job: Job) -> tuple[list[Record], dict[str, int]]:
    """The pool with soft labels, and how many of them each teacher gave."""
    inputs, settings = job.inputs, job.recipe.student
    *_, (first_name, first) = ((name, made) for name, made in job.upstream.items() if name != "teacher")
    teacher = job.upstream.get("teacher")
    pool = sample_pool(inputs, settings.pool)
    job.run.progress(f"{first_name} is labelling {len(pool):,} sentences")
    found = guesses(replace(best_tagger(first), temperature=settings.temperature), pool)
    taught = {guess.record.text: replace(guess.soft, words=None) for guess in found}
    if not teacher or (inputs.held_out and _dev_f1(teacher) <= _dev_f1(first)):
        return list(taught.values()), {f"labelled_by/{first_name}": len(taught)}

    from ner_core.learn.teacher import labelled_by_teacher

    known = labelled_by_teacher(job, _most_doubted(found, job.recipe.teacher.units))
    better = {record.text: record for record in known if record.text in taught}
    others = [record for text, record in taught.items() if text not in better]
    # The weaker teacher's mentions would outvote the stronger's, so they only make up a shortfall.
    kept = [record for record in others if may_hold_mention(record)][: max(_ENOUGH - len(better), 0)]
    kept += [record for record in others if not may_hold_mention(record)]
    return [*better.values(), *kept], {f"labelled_by/{first_name}": len(kept), "labelled_by/teacher": len(better)}


def _dev_f1(model: Artifact) -> float:
    """A teacher that has stood since before there was a dev set is given the benefit of the doubt."""
    scores, curve = model.outcome.scores, getattr(model.outcome, "f1_by_round", ())
    return max(curve, default=scores.f1 if scores else 1.0)


def teach(job: Job) -> Outcome:
    inputs, settings = job.inputs, job.recipe.student
    taught, report = _taught(job)
    rich = [record for record in taught if may_hold_mention(record)]
    empty = [record for record in taught if not may_hold_mention(record)]
    worth = max(len(rich) + settings.empty_weight * len(empty), 1)
    gold_share = max(settings.gold_share, len(inputs.gold) / (len(inputs.gold) + worth))
    weight = (1 - gold_share) / worth
    steps = settings.steps(len(taught) + len(inputs.gold))
    swapper = Swapper([*inputs.gold, *rich], inputs.entries, inputs.lang)
    lessons = [Lesson(empty, weight * settings.empty_weight * len(empty), gold=False)]
    for part in (Lesson(inputs.gold, gold_share), Lesson(rich, weight * len(rich), gold=False)):
        lessons += with_swapped(part, swapper, steps, settings, job.run.seed)
    design = replace(design_for(job, job.recipe.network), mention_bonus=_MENTION_BONUS)
    model, _ = train(design, lessons, steps, inputs.held_out, settings, job.run)
    model.save(job.folder, job.card)
    return Outcome(scores=scored(model, job), details=report | {"steps": steps})
