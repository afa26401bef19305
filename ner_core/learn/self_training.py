"""The `self_training` stage: one round of SCRNER's Algorithm 1."""

from dataclasses import replace

from ner_core.corpus.record_tables import read_records, write_records
from ner_core.corpus.records import Record
from ner_core.learn.job import Job, Run
from ner_core.learn.lesson import Lesson
from ner_core.learn.loop import device_for
from ner_core.learn.neural.model import Model
from ner_core.learn.outcomes import Round
from ner_core.learn.plots import plot_lines
from ner_core.learn.recipes import PRETRAINED
from ner_core.learn.selection import Guess, averaged, guesses, sample_pool, select
from ner_core.learn.supervised import design_for, scored, train_on_gold, with_swapped
from ner_core.learn.swapping import Swapper
from ner_core.learn.training import Design, train

SELECTED = "selected.parquet"  # all that has moved from U to L so far; extra["round"] says when
_SECOND_OPINION = "second_opinion.parquet"
_GOLD_AGAIN = 0.7  # a round's steps on gold labels, as a share of the base model's


def _round_before(job: Job) -> Round:
    if job.earlier and isinstance(job.earlier.outcome, Round):
        return job.earlier.outcome
    base = job.upstream["base_model"]
    curve = [base.outcome.scores.f1] if base.outcome.scores else []
    return Round(best_model=f"base_model/{base.version}", f1_by_round=curve)


def _second_opinion(job: Job, design: Design, pool: list[Record]) -> list[Record]:
    """Soft labels from a tagger that reads the pretrained inputs alone, and so errs in other places."""
    if job.earlier:
        return read_records(job.earlier.folder / _SECOND_OPINION)
    features = tuple(name for name in design.network.features if name in PRETRAINED) or design.network.features
    other = design_for(job, replace(design.network, features=features, window=0))
    run = Run(job.run.seed + 1, lambda message: job.run.progress(f"second opinion: {message}"))
    tagger = replace(train_on_gold(job, other, run)[0].tagger(), temperature=job.recipe.self_training.temperature)
    return [guess.soft for guess in guesses(tagger, pool)]


def _guesses(job: Job, design: Design, pool: list[Record]) -> list[Guess]:
    settings, folder = job.recipe.self_training, (job.earlier or job.upstream["base_model"]).folder
    tagger = Model.load(folder, design.given, device_for(job.recipe.training)).tagger()
    if settings.rule != "relabeled":
        return guesses(tagger, pool)
    found = guesses(replace(tagger, temperature=settings.temperature), pool)
    write_records(job.folder / _SECOND_OPINION, second := _second_opinion(job, design, pool))
    return [replace(guess, soft=averaged(guess.soft, other)) for guess, other in zip(found, second, strict=True)]


def _retrained(job: Job, design: Design, taken: list[Record], number: int) -> Model:
    """A new model, trained under more noise than its teacher labelled with, and last on gold labels alone."""
    inputs, own, base = job.inputs, job.recipe.self_training, job.recipe.training
    noise = {name: getattr(own, name) for name in ("swapped_share", "feature_dropout", "unit_dropout")}
    settings, run = replace(base, checks=2, **noise), replace(job.run, seed=job.run.seed + 1000 * number)
    base_steps = base.steps(len(inputs.gold))
    steps, swapper = base_steps + own.steps, Swapper([*inputs.gold, *taken], inputs.entries, inputs.lang)
    gold_share = _GOLD_AGAIN * base_steps / steps
    parts = Lesson(inputs.gold, gold_share), Lesson(taken, 1 - gold_share, novelty=0.5, gold=False)
    lessons = [lesson for part in parts for lesson in with_swapped(part, swapper, steps, settings, run.seed)]
    return train(design, lessons, steps, [], settings, run)[0]


def train_round(job: Job) -> Round:
    inputs, settings, number, before = job.inputs, job.recipe.self_training, int(job.partition), _round_before(job)

    def stopped(reason: str) -> Round:
        return before.model_copy(update={"scores": None, "details": {}, "selected": 0, "stopped": reason})

    if before.stopped:
        return before
    if number - 1 - before.best_round >= settings.patience:
        return stopped(f"dev F1 has not risen since round {before.best_round}")
    taken = read_records(job.earlier.folder / SELECTED) if job.earlier else []
    texts, pool = {record.text for record in taken}, sample_pool(inputs, settings.pool)
    if len(texts) == len(pool):
        return stopped("no unlabelled sentence is left")
    design = design_for(job, job.recipe.base_network)
    found = {guess.record.text: guess for guess in _guesses(job, design, pool)}
    if not (chosen := select([guess for text, guess in found.items() if text not in texts], settings)):
        return stopped("no sentence passed the threshold")
    job.run.progress(f"selected {len(chosen):,} of {len(pool) - len(texts):,} sentences")
    if settings.rule == "relabeled":  # earlier rounds' sentences get this better model's labels too
        taken = [replace(record, spans=found[record.text].soft.spans) for record in taken]
    taken += [replace(record, extra={"round": number}) for record in chosen.values()]

    model = _retrained(job, design, taken, number)
    model.save(job.folder, job.card)
    write_records(job.folder / SELECTED, taken)
    scores = scored(model, job)
    curve = [*before.f1_by_round, scores.f1] if scores else []
    if curve:
        plot_lines(job.folder / "learning_curve.png", {"dev": dict(enumerate(curve))}, "round", "F1")
    is_best = not scores or scores.f1 == max(curve)
    return Round(
        scores=scores,
        best_model=f"self_training/{job.card['version']}" if is_best else before.best_model,
        details={"labelled_by_model": len(taken)},
        best_round=number if is_best else before.best_round,
        f1_by_round=curve,
        selected=len(chosen),
    )
