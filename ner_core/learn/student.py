"""The `student` stage: the small tagger, taught on the pool by the slow models and finished on gold labels."""

from dataclasses import replace
from itertools import accumulate, takewhile

from ner_core.learn.candidate import best_tagger
from ner_core.learn.job import Job, Report
from ner_core.learn.selection import guesses, sample_pool
from ner_core.learn.supervised import design_for, scored, with_swapped
from ner_core.learn.swapping import Swapper
from ner_core.learn.training import Lesson, train


def teach(job: Job) -> Report:
    inputs, settings = job.inputs, job.recipe.student
    *_, (first_name, first), (_, teacher) = job.upstream.items()
    pool = sample_pool(inputs, settings.pool)
    job.run.progress(f"{first_name} is labelling {len(pool):,} sentences")
    found = guesses(best_tagger(first), pool, settings.sure)
    taught = {guess.record.text: replace(guess.unsure, words=None) for guess in found}
    report: Report = {f"labelled_by/{first_name}": len(taught)}

    behind = bool(inputs.held_out) and teacher.report.get("dev_f1", 0) <= first.report.get(
        "best_dev_f1", first.report["dev_f1"]
    )
    if "unavailable" not in teacher.report and not behind:
        from ner_core.learn.teacher import labelled_by_teacher

        # The transformer's time goes to the sentences that the quicker model is least sure of.
        doubted = [guess.record for guess in sorted(found, key=lambda guess: guess.probability)]
        sizes = accumulate(len(record.text) for record in doubted)
        within = sum(1 for _ in takewhile(lambda size: size <= job.recipe.teacher.characters, sizes))
        better = {one.text: one for one in labelled_by_teacher(job, doubted[:within]) if one.text in taught}
        taught |= better
        report = {f"labelled_by/{first_name}": len(taught) - len(better), "labelled_by/teacher": len(better)}

    rich = [record for record in taught.values() if record.spans]
    empty = [record for record in taught.values() if not record.spans]
    weight = (1 - settings.gold_share) / max(len(rich) + settings.empty_weight * len(empty), 1)
    steps = settings.steps(len(taught) + len(inputs.gold))
    swapper = Swapper([*inputs.gold, *rich], inputs.entries, inputs.lang)
    lessons = [Lesson(empty, weight * settings.empty_weight * len(empty), gold=False)]
    for part in (Lesson(inputs.gold, settings.gold_share), Lesson(rich, weight * len(rich), gold=False)):
        lessons += with_swapped(part, swapper, steps, settings, job.run.seed)
    design = design_for(job, job.recipe.network)
    model, _ = train(design, lessons, steps, inputs.held_out, settings, job.run)
    model.save(job.folder, job.card)
    return report | {"steps": steps, **scored(model, job)}
