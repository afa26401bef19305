"""The pool, with the soft labels that the student's teachers agree on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ner_core.corpus.record_tables import read_records, write_records
from ner_core.corpus.records import Record
from ner_core.errors import DamagedError
from ner_core.learn.calibration import mention_rates, part_of_dev
from ner_core.learn.candidate import best_tagger
from ner_core.learn.consensus import consensus, fitted_weight
from ner_core.learn.corrections import LEARNED, Corrections, corrected_phrases
from ner_core.learn.job import Job
from ner_core.learn.kept_scores import keeping_scores
from ner_core.learn.selection import Guess, guesses, may_hold_mention, sample_pool
from ner_core.tagging.tagger import Tagger

_OVERHEAD = 10  # the units that any sentence is taken to cost, so that scraps do not come first
_ENOUGH = 5000  # sentences labelled by the transformer
_SAVE_EVERY = 1000
_FURTHER = 0.05  # the share of `teacher.units` that is labelled for each student once all are spent
_VETO, _LEAST_PART = 0.6, 0.1  # the first teacher's part in the mean, with the richest labels and the dullest


class LabelledPool(NamedTuple):
    rich: list[Record]  # sentences in which either teacher sees a mention, whatever the two then agree on
    dull: list[Record]
    whole: list[Record]  # all of the pool, with the best labels that each sentence has
    by_transformer: int
    weight: float  # the transformer's; 0 where there is none, or it adds nothing on dev


def lessons_file(teacher: Path, temperature: float) -> Path:
    return teacher.with_name(f"{teacher.name}.at-{temperature:g}.parquet")


def _most_doubted(found: Sequence[Guess], budget: int) -> list[Record]:
    """The transformer's time goes where the quicker model has the most doubt for each unit."""
    ordered = sorted(found, key=lambda guess: (guess.probability - 1) / (guess.units + _OVERHEAD))
    sizes = accumulate(guess.units for guess in ordered)
    return [guess.record for guess, size in zip(ordered, sizes, strict=True) if size <= budget]


class _Answers:
    """All that a transformer has ever labelled, by text."""

    def __init__(self, job: Job, transformer: Tagger) -> None:
        self._progress, self._transformer = job.run.progress, transformer
        self._file = lessons_file(job.upstream["teacher"].folder, transformer.temperature)
        self.known: dict[str, Record] = {}
        with suppress(FileNotFoundError, DamagedError):  # it is then made again
            self.known = {record.text: record for record in read_records(self._file)}

    def unread(self, found: Iterable[Guess]) -> list[Guess]:
        return [guess for guess in found if guess.record.text not in self.known]

    def spent(self, found: Iterable[Guess]) -> int:
        return sum(guess.units for guess in found if guess.record.text in self.known)

    def ask(self, found: Iterable[Guess], budget: int) -> None:
        new = [Record(record.text) for record in _most_doubted(self.unread(found), budget)]
        new.sort(key=lambda record: len(record.text))  # it is quickest on many sentences of one length
        for first in range(0, len(new), _SAVE_EVERY):
            labelled = guesses(self._transformer, new[first : first + _SAVE_EVERY])
            self.known |= {guess.soft.text: guess.soft for guess in labelled}
            write_records(self._file, list(self.known.values()))
            self._progress(f"the teacher has labelled {first + len(labelled):,} of {len(new):,} sentences")


def _usual_weight(gold: Sequence[Record], found: Sequence[Guess]) -> float:
    """The first teacher is the weaker, and earns its part by vetoing the mentions that rich labels make the transformer
    expect. So that part grows with the share of the labels' mentions that running text would not have."""
    labelled, running = (sum(mention_rates(one).values()) for one in (gold, [guess.soft for guess in found]))
    return round(1 - max(_VETO * (1 - running / labelled), _LEAST_PART), 2)


def _weight_of(transformer: Tagger, first: Tagger, found: Sequence[Guess], job: Job) -> float:
    """Judged on today's dev set: a teacher may have stood since that was another."""
    usual, dev = _usual_weight(job.inputs.gold, found), part_of_dev(job.inputs.held_out)
    if not dev:
        return usual
    own, other = ([guess.soft for guess in guesses(tagger, dev)] for tagger in (first, transformer))
    return fitted_weight(own, other, dev, usual)


def _corrections(job: Job, transformer: Tagger) -> Corrections:
    file, gold = job.upstream["teacher"].folder / LEARNED, job.inputs.gold
    return Corrections(corrected_phrases(transformer, read_records(file) if file.exists() else gold, gold))


def _merged(
    firsts: Sequence[Record], second: Mapping[str, Record], weight: float, scouted: Mapping[str, Record]
) -> LabelledPool:
    """The teachers' consensus where the transformer has read; elsewhere a scout's labels, or the first teacher's."""
    rich, dull, unchecked = list[Record](), list[Record](), list[Record]()
    for own in firsts:
        if other := second.get(own.text):
            (rich if may_hold_mention(own) or may_hold_mention(other) else dull).append(consensus(own, other, weight))
        elif other := scouted.get(own.text):
            (rich if may_hold_mention(other) else dull).append(other)
        else:
            (unchecked if may_hold_mention(own) else dull).append(own)
    # The weaker teacher's mentions would outvote the stronger's, so they only make up a shortfall.
    shortfall = max(_ENOUGH - len(second), 0) if weight else len(unchecked)
    return LabelledPool(rich + unchecked[:shortfall], dull, rich + dull + unchecked, len(second), weight)


def labelled_pool(job: Job, scout_from: Callable[[LabelledPool], Tagger]) -> LabelledPool:
    """Half of the transformer's time goes where the first teacher doubts. A scout, which is a student taught briefly
    from that half, knows better what is hard: it chooses the other half, and labels the rest of the pool itself."""
    temperature, budget = job.recipe.student.temperature, job.recipe.teacher.units
    *_, (first_name, made) = ((name, made) for name, made in job.upstream.items() if name != "teacher")
    first, pool = replace(best_tagger(made), temperature=temperature), sample_pool(job.inputs, job.recipe.student.pool)
    job.run.progress(f"{first_name} is labelling {len(pool):,} sentences")
    found = guesses(first, pool)
    firsts = [replace(guess.soft, words=None) for guess in found]
    if not (teacher := job.upstream.get("teacher")):
        return _merged(firsts, {}, 0, {})
    transformer = replace(Tagger.load(teacher.folder, job.recipe.teacher.threads), temperature=temperature)
    transformer = keeping_scores(transformer, teacher.folder)
    if not (weight := _weight_of(transformer, first, found, job)):
        return _merged(firsts, {}, 0, {})
    answers, corrections = _Answers(job, transformer), _corrections(job, transformer)

    def corrected(labels: Mapping[str, Record]) -> dict[str, Record]:
        return {own.text: corrections.applied(labels[own.text], own) for own in firsts if own.text in labels}

    fits = sum(guess.units for guess in found) <= budget
    answers.ask(found, (budget if fits else budget // 2) - answers.spent(found))
    scouted = list[Guess]()
    if unread := answers.unread(found):
        scout = scout_from(_merged(firsts, corrected(answers.known), weight, {}))
        scouted = guesses(scout, [Record(guess.record.text) for guess in unread])
        answers.ask(scouted, max(budget - answers.spent(found), round(_FURTHER * budget)))
    by_scout = {guess.soft.text: guess.soft for guess in scouted}
    return _merged(firsts, corrected(answers.known), weight, corrected(by_scout))
