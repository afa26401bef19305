"""The `self_training` stage: one round of SCRNER's Algorithm 1."""

from collections.abc import Callable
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
from ner_core.learn.selection import Guess, averaged, guesses, sample_pool, select, sharpened
from ner_core.learn.supervised import design_for, scored, train_on_gold, with_swapped
from ner_core.learn.swapping import Swapper
from ner_core.learn.training import Design, train
from ner_core.tagging.tagger import Tagger

SELECTED = "selected.parquet"  # all that has moved from U to L so far; extra["round"] says when
_OTHER_OPINIONS = "second_opinion.parquet"
_VOTES = (1, 2)  # the round's own teacher, and the two other taggers
_GOLD_AGAIN = 0.7  # a round's steps on gold labels, as a share of the base model's

# From the last model, the pool and the sentences taken so far: all that a round learns from besides the labels, in
# lessons whose shares add up to 1.
Rule = Callable[[Job, Tagger, list[Record], list[Record]], list[Lesson]]


def _round_before(job: Job) -> Round:
    if job.earlier and isinstance(job.earlier.outcome, Round):
        return job.earlier.outcome
    base = job.upstream["base_model"]
    curve = [base.outcome.scores.f1] if base.outcome.scores else []
    return Round(best_model=f"base_model/{base.version}", f1_by_round=curve)


def _other_opinions(job: Job, pool: list[Record]) -> list[Record]:
    """The mean soft labels of two taggers that share no input, and so err in different places.

    One reads what was pretrained on the pool, and the other reads the rest.
    """
    if job.earlier:
        return read_records(job.earlier.folder / _OTHER_OPINIONS)
    network = job.recipe.base_network
    pretrained = tuple(name for name in network.features if name in PRETRAINED)
    rest = tuple(name for name in network.features if name not in PRETRAINED)
    views = [replace(network, features=pretrained, window=0)] if pretrained else []
    views += [replace(network, features=rest)] if rest else []
    opinions = []
    for number, view in enumerate(views, 1):
        run = Run(job.run.seed + number, lambda message: job.run.progress(f"another opinion: {message}"))
        tagger = train_on_gold(job, design_for(job, view), run)[0].tagger()
        found = guesses(replace(tagger, temperature=job.recipe.self_training.temperature), pool)
        opinions.append([guess.soft for guess in found])
    return [averaged(each) for each in zip(*opinions, strict=True)]


def _agreed_guesses(job: Job, tagger: Tagger, pool: list[Record]) -> list[Guess]:
    found = guesses(replace(tagger, temperature=job.recipe.self_training.temperature), pool)
    write_records(job.folder / _OTHER_OPINIONS, others := _other_opinions(job, pool))
    return [
        replace(guess, soft=sharpened(averaged([guess.soft, other], _VOTES)))
        for guess, other in zip(found, others, strict=True)
    ]


def _by_settings(job: Job, tagger: Tagger, pool: list[Record], taken: list[Record]) -> list[Lesson]:
    """The rule that `self_training.rule` names."""
    settings, texts = job.recipe.self_training, {record.text for record in taken}
    relabeled = settings.rule == "relabeled"
    found = _agreed_guesses(job, tagger, pool) if relabeled else guesses(tagger, pool)
    if relabeled:  # earlier rounds' sentences get this better model's labels too
        newest = {guess.record.text: guess.soft for guess in found}
        taken = [newest[record.text] for record in taken]
    chosen = select([guess for guess in found if guess.record.text not in texts], settings)
    return [Lesson([*taken, *chosen.values()], gold=False)]


def _retrained(job: Job, design: Design, taught: list[Lesson], number: int) -> Model:
    """A new model, trained under more noise than its teacher labelled with, and last on gold labels alone."""
    inputs, own, base = job.inputs, job.recipe.self_training, job.recipe.training
    noise = {name: getattr(own, name) for name in ("swapped_share", "feature_dropout", "unit_dropout")}
    settings, run = replace(base, checks=2, **noise), replace(job.run, seed=job.run.seed + 1000 * number)
    base_steps = base.steps(len(inputs.gold))
    steps = base_steps + own.steps
    gold_share = _GOLD_AGAIN * base_steps / steps
    parts = [Lesson(inputs.gold, gold_share)]
    parts += [replace(lesson, share=lesson.share * (1 - gold_share), novelty=0.5) for lesson in taught]
    swapper = Swapper([record for part in parts for record in part.records], inputs.entries, inputs.lang)
    lessons = [lesson for part in parts for lesson in with_swapped(part, swapper, steps, settings, run.seed)]
    return train(design, lessons, steps, [], settings, run)[0]


def train_round(job: Job, rule: Rule = _by_settings) -> Round:
    inputs, settings, number, before = job.inputs, job.recipe.self_training, int(job.partition), _round_before(job)

    def stopped(reason: str) -> Round:
        return before.model_copy(update={"scores": None, "details": {}, "selected": 0, "stopped": reason})

    if before.stopped:
        return before
    if number - 1 - before.best_round >= settings.patience:
        return stopped(f"dev F1 has not risen since round {before.best_round}")
    taken = read_records(job.earlier.folder / SELECTED) if job.earlier else []
    rounds, pool = {record.text: record.extra["round"] for record in taken}, sample_pool(inputs, settings.pool)
    if len(rounds) == len(pool):
        return stopped("no unlabelled sentence is left")
    design, teacher = design_for(job, job.recipe.base_network), job.earlier or job.upstream["base_model"]
    tagger = Model.load(teacher.folder, design.given, device_for(job.recipe.training)).tagger()
    taught = rule(job, tagger, pool, taken)
    taken = [replace(r, extra={"round": rounds.get(r.text, number)}) for lesson in taught for r in lesson.records]
    if not (selected := sum(record.text not in rounds for record in taken)):
        return stopped("no sentence passed the threshold")
    job.run.progress(f"selected {selected:,} of {len(pool) - len(rounds):,} sentences")

    model = _retrained(job, design, taught, number)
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
        selected=selected,
    )
