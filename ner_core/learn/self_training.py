"""The `self_training` stage: one round of SCRNER's Algorithm 1."""

from dataclasses import replace

from ner_core.corpus.records import Record
from ner_core.learn.job import REPORT, Job, Report
from ner_core.learn.loop import device_for
from ner_core.learn.plots import plot_lines
from ner_core.learn.selection import guesses, sample_pool, select
from ner_core.learn.supervised import design_for, scored, with_swapped
from ner_core.learn.swapping import Swapper
from ner_core.learn.training import Design, Lesson, train
from ner_core.model.model import Model
from ner_core.storage import read_json
from ner_core.tables import read_records, write_records

SELECTED = "selected.parquet"  # all that has moved from U to L so far; extra["round"] says when


def _standing_of(report: Report) -> Report:
    """What each round hands on to the next."""
    return {key: report[key] for key in ("best_model", "best_round", "best_dev_f1", "dev_f1_by_round")}


def _standing_before(job: Job) -> Report:
    if job.earlier:
        return read_json(job.earlier / REPORT)
    base = job.upstream["base_model"]
    f1 = base.report["dev_f1"]
    curve = [f1] if job.inputs.held_out else []
    return {"best_model": f"base_model/{base.version}", "best_round": 0, "best_dev_f1": f1, "dev_f1_by_round": curve}


def _retrained(job: Job, design: Design, earlier: Model, taken: list[Record], number: int) -> Model:
    """The earlier model, trained on under more noise than it labelled with, and last on gold labels alone."""
    inputs, own = job.inputs, job.recipe.self_training
    noisier = replace(job.recipe.training, unit_dropout=own.unit_dropout, swapped_share=own.swapped_share)
    settings = replace(noisier, checks=2, learning_rate=own.learning_rate)
    steps, run = min(own.steps, settings.max_steps), replace(job.run, seed=job.run.seed + 1000 * number)
    swapper = Swapper([*inputs.gold, *taken], inputs.entries, inputs.lang)
    parts = Lesson(inputs.gold, own.gold_share), Lesson(taken, 1 - own.gold_share, novelty=0.5, gold=False)
    lessons = [lesson for part in parts for lesson in with_swapped(part, swapper, steps, settings, run.seed)]
    return train(design, lessons, steps, [], settings, run, earlier)[0]


def train_round(job: Job) -> Report:
    inputs, settings, number = job.inputs, job.recipe.self_training, int(job.partition or 1)
    before = _standing_before(job)
    standing = _standing_of(before)

    def stopped(reason: str) -> Report:
        return standing | {"selected": 0, "stopped": reason}

    if "stopped" in before:
        return stopped(before["stopped"])
    if number - 1 - standing["best_round"] >= settings.patience:
        return stopped(f"dev F1 has not risen since round {standing['best_round']}")
    taken = read_records(job.earlier / SELECTED) if job.earlier else []
    texts = {record.text for record in taken}
    remaining = [record for record in sample_pool(inputs, settings.pool) if record.text not in texts]
    if not remaining:
        return stopped("no unlabelled sentence is left")
    design = design_for(job, job.recipe.base_network)
    earlier = Model.load(
        job.earlier or job.upstream["base_model"].folder, design.given, device_for(job.recipe.training)
    )
    chosen = select(guesses(earlier.tagger(), remaining, settings.sure), settings)
    if not chosen:
        return stopped("no sentence passed the threshold")
    job.run.progress(f"selected {len(chosen):,} of {len(remaining):,} sentences")
    if settings.rule == "relabeled":  # earlier rounds' sentences get this better model's labels too
        taken = [guess.unsure for guess in guesses(earlier.tagger(), taken, settings.sure)]
    taken += [replace(record, extra={"round": number}) for record in chosen.values()]

    model = _retrained(job, design, earlier, taken, number)
    model.save(job.folder, job.card)
    write_records(job.folder / SELECTED, taken)
    report = {"selected": len(chosen), "labelled_by_model": len(taken), **scored(model, job)}
    if inputs.held_out:
        standing["dev_f1_by_round"] = curve = [*standing["dev_f1_by_round"], report["dev_f1"]]
        plot_lines(job.folder / "learning_curve.png", {"dev": dict(enumerate(curve))}, "round", "F1")
    if not inputs.held_out or report["dev_f1"] >= standing["best_dev_f1"]:
        standing |= {"best_model": f"self_training/{job.card['version']}", "best_round": number}
        standing["best_dev_f1"] = report["dev_f1"]
    return report | standing
