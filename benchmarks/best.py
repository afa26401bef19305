"""The `best` recipe's student beside its teachers. Every stage runs its whole schedule, so no set chooses an epoch."""

import argparse
from collections.abc import Iterator, Sequence

from benchmarks.data import DataSet, arguments, log, relics, split_off, vlsp
from benchmarks.tables import table
from ner_core import Record
from ner_core.learn.candidate import best_tagger
from ner_core.learn.cross_domain import domain_of
from ner_core.learn.evaluation import evaluate
from ner_core.learn.job import Artifact
from ner_core.learn.learner import Learner

_FIRST_TEACHERS = {"zh": "scrner", "vi": "deeplml"}


def best_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = arguments(description)
    parser.add_argument("--teacher-zh", default="", help="as evertag train's --teacher")
    parser.add_argument("--teacher-vi", default="")
    return parser


def best_learner(data: DataSet, options: argparse.Namespace, train: Sequence[Record]) -> Learner:
    teacher = {"name": getattr(options, f"teacher_{data.lang}")}
    return data.learner("best", train, (), {"first_teacher": _FIRST_TEACHERS[data.lang], "teacher": teacher})


def _teacher_f1(learner: Learner, teacher: Artifact, scored: Sequence[Record]) -> float | str:
    from ner_core.learn.teacher import teacher_tagger

    if "unavailable" in teacher.report:
        return "none"
    return evaluate(teacher_tagger(teacher.folder, learner.recipe.teacher, learner.inputs), scored).f1


def _row(title: str, data: DataSet, learner: Learner, scored: Sequence[Record]) -> Sequence[object]:
    seconds = data.training_seconds(learner)
    log(f"{title}: CPU seconds by stage: {seconds}")
    first = list(learner.stages)[-4]
    models = learner.ensure(first, learner.partitions(first)[-1]), learner.ensure("candidate")
    first_f1, student_f1 = (evaluate(best_tagger(model), scored).f1 for model in models)
    minutes = (f"{seconds[stage] / 60:.0f}" for stage in ("teacher", "student"))
    return title, first_f1, _teacher_f1(learner, learner.ensure("teacher"), scored), student_f1, *minutes


def _rows(options: argparse.Namespace) -> Iterator[Sequence[object]]:
    if "relics" in options.runs or "few" in options.runs:
        data = relics(options)
        sets = {"relics": ("relics", data.train), "few": ("relics, 200 labels", split_off(data.train, 200)[0])}
        for title, train in (sets[name] for name in options.runs if name in sets):
            yield _row(title, data, best_learner(data, options, train), data.scored)
    if "vlsp" in options.runs:
        data = vlsp(options)
        yield _row("VLSP 2018", data, best_learner(data, options, data.train), data.scored)
    if "cross" in options.runs:
        data = vlsp(options)
        domains = sorted(set(map(domain_of, data.train)))
        for left_out in (domains[::2], domains[1::2]):
            train = [record for record in data.train if domain_of(record) not in left_out]
            scored = [record for record in data.scored if domain_of(record) in left_out]
            yield _row(f"VLSP, leaving out {', '.join(left_out)}", data, best_learner(data, options, train), scored)


if __name__ == "__main__":
    parser, runs = best_arguments(__doc__), ["relics", "few", "vlsp", "cross"]
    parser.add_argument("--runs", nargs="+", choices=runs, default=runs)
    head = ["data", "first teacher", "transformer", "student", "CPU minutes: `teacher`", "`student`"]
    table("F1", head, _rows(parser.parse_args()))
