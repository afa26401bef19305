"""The `best` recipe's student beside its teachers. Every stage runs its whole schedule, so no set chooses an epoch."""

import argparse
from collections.abc import Iterator, Sequence
from statistics import fmean

from benchmarks.data import DataSet, arguments, relics, split_off, vlsp
from benchmarks.learner import Learner
from benchmarks.tables import table
from benchmarks.usage import log
from ner_core import Record, Tagger
from ner_core.learn.candidate import best_tagger
from ner_core.learn.cross_domain import domain_of
from ner_core.learn.evaluation import evaluate

# With fewer labels, the teacher gets less than its default budget.
_FEW_BUDGET = {"units": 400_000}
_FOLD_BUDGET = {"max_steps": 1200, "checks": 12, "units": 500_000}


def best_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = arguments(description)
    parser.add_argument("--teacher-zh", default="", help="as evertag train's --teacher")
    parser.add_argument("--teacher-vi", default="")
    return parser


def best_learner(data: DataSet, options: argparse.Namespace, train: Sequence[Record], **budget: int) -> Learner:
    teacher = {"name": getattr(options, f"teacher_{data.lang}"), **budget}
    return data.learner("best", train, (), {"teacher": teacher})


def _taggers(learner: Learner) -> Iterator[Tagger | None]:
    """The first teacher, the transformer, the student, and careful reading."""
    first, teacher = list(learner.stages)[-4], learner.ensure("teacher")
    yield best_tagger(learner.ensure(first, learner.partitions(first)[-1]))
    yield Tagger.load(teacher.folder) if teacher else None
    yield from (Tagger.load(learner.ensure("candidate").folder, careful=careful) for careful in (False, True))


def _row(title: str, data: DataSet, learner: Learner, *parts: Sequence[Record]) -> Sequence[object]:
    """Each score is the mean over the parts."""
    seconds = learner.seconds()
    log(f"{title}: CPU seconds by stage: {seconds}")
    scores = (fmean(evaluate(one, part).f1 for part in parts) if one else "none" for one in _taggers(learner))
    return title, *scores, *(f"{seconds[stage] / 60:.0f}" for stage in ("teacher", "student"))


def _rows(options: argparse.Namespace) -> Iterator[Sequence[object]]:
    if "relics" in options.runs:
        data = relics(options)
        yield _row("relics", data, best_learner(data, options, data.train), data.scored)
    if "few" in options.runs:
        data = relics(options)
        learner = best_learner(data, options, split_off(data.train, 200)[0], **_FEW_BUDGET)
        yield _row("relics, 200 labels", data, learner, data.scored)
    if "vlsp" in options.runs:
        data = vlsp(options)
        yield _row("VLSP 2018", data, best_learner(data, options, data.train), data.scored)
    if "cross" in options.runs:
        data = vlsp(options)
        domains = sorted(set(map(domain_of, data.train)))
        for left_out in (domains[::2], domains[1::2]):
            train = [record for record in data.train if domain_of(record) not in left_out]
            parts = ([record for record in data.scored if domain_of(record) == domain] for domain in left_out)
            learner = best_learner(data, options, train, **_FOLD_BUDGET)
            yield _row(f"VLSP, leaving out {', '.join(left_out)}", data, learner, *parts)


if __name__ == "__main__":
    parser, runs = best_arguments(__doc__), ["relics", "few", "vlsp", "cross"]
    parser.add_argument("--runs", nargs="+", choices=runs, default=runs)
    head = ["data", "first teacher", "transformer", "student", "careful", "CPU minutes: `teacher`", "`student`"]
    table("F1", head, _rows(parser.parse_args()))
