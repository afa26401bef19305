"""The `self_training` stage: one round of SCRNER's Algorithm 1."""

from dataclasses import replace

from ner_core.learn.job import Job, Report
from ner_core.learn.plots import plot_lines
from ner_core.learn.selection import guesses, sample_pool, select
from ner_core.learn.supervised import design_for, scored, with_swapped
from ner_core.learn.swapping import Swapper
from ner_core.learn.training import Lesson, train
from ner_core.model.model import Model
from ner_core.storage import read_json
from ner_core.tables import read_records, write_records

SELECTED = "selected.parquet"  # all that has moved from U to L so far; extra["round"] says when


def _stopped(before: Report, reason: str) -> Report:
    kept = {
        key: before[key] for key in ("best_model", "best_round", "best_dev_f1", "dev_f1_by_round", "labelled_by_model")
    }
    return kept | {"selected": 0, "stopped": reason}


def train_round(job: Job) -> Report:
    inputs, settings, number = job.inputs, job.recipe.self_training, int(job.partition or 1)
    base = job.upstream["base_model"]
    before = read_json(job.earlier / "report.json") if job.earlier else {
        "best_model": f"base_model/{base.version}",
        "best_round": 0,
        "best_dev_f1": base.report["dev_f1"],
        "dev_f1_by_round": [base.report["dev_f1"]] if inputs.held_out else [],
        "labelled_by_model": 0,
    }  # fmt: skip
    if "stopped" in before:
        return _stopped(before, before["stopped"])
    if number - 1 - before["best_round"] >= settings.patience:
        return _stopped(before, f"dev F1 has not risen since round {before['best_round']}")

    design = design_for(job, job.recipe.base_network, inputs.gold)
    teacher = Model.load(job.earlier or base.folder, design.given)
    taken = read_records(job.earlier / SELECTED) if job.earlier else []
    texts = {record.text for record in taken}
    remaining = [record for record in sample_pool(inputs, settings.pool) if record.text not in texts]
    if not remaining:
        return _stopped(before, "no unlabelled sentence is left")
    chosen = select(guesses(teacher.tagger(), remaining, settings.sure), inputs.gold, settings)
    if not chosen:
        return _stopped(before, "no sentence passed the threshold")
    job.run.progress(f"selected {len(chosen):,} of {len(remaining):,} sentences")
    if settings.rule == "relabeled" and settings.revise:
        taken = [guess.unsure for guess in guesses(teacher.tagger(), taken, settings.sure)]
    taken += [replace(record, extra={"round": number}) for record in chosen.values()]

    training = replace(job.recipe.training, checks=2, learning_rate=settings.learning_rate)
    steps = min(settings.steps, training.max_steps)
    swapper = Swapper([*inputs.gold, *taken] if settings.swap_all else inputs.gold, inputs.entries, inputs.lang)
    run = replace(job.run, seed=job.run.seed + 1000 * number)
    parts = (
        Lesson(inputs.gold, settings.gold_share),
        Lesson(taken, 1 - settings.gold_share, settings.novelty, gold=False),
    )
    lessons = [
        one for part in parts for one in with_swapped(part, swapper, steps * training.batch_size, training, run.seed)
    ]
    model, _ = train(design, lessons, steps, [], training, run, teacher if settings.warm else None)
    model.save(job.folder, job.card)
    write_records(job.folder / SELECTED, taken)

    report = {"selected": len(chosen), "labelled_by_model": len(taken), **scored(model, job)}
    curve = [*before["dev_f1_by_round"], report["dev_f1"]] if inputs.held_out else []
    if curve:
        plot_lines(job.folder / "learning_curve.png", {"dev": dict(enumerate(curve))}, "round", "F1")
    best = {"best_model": f"self_training/{job.card['version']}", "best_round": number, "best_dev_f1": report["dev_f1"]}
    if curve and curve[-1] < max(curve):
        best = {key: before[key] for key in best}
    return report | best | {"dev_f1_by_round": curve}
