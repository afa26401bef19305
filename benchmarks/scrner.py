"""The SCRNER paper's experiments on the relic data. All runs share one ELMo, and a second call resumes."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.data import DataSet, arguments, relics, split_off
from benchmarks.tables import by_type, table
from ner_core import Record
from ner_core.learn.evaluation import paired_interval, score
from ner_core.learn.plots import plot_lines
from ner_core.learn.recipes import recipe_named

FEW = 200
_POOL = {"pool": 10_000}
_DEFAULTS = recipe_named("scrner")
# The steps of the base model, the second opinion and every round.
_WHOLE_BUDGET = (2 + _DEFAULTS.rounds) * _DEFAULTS.training.min_steps + _DEFAULTS.rounds * _DEFAULTS.self_training.steps


def _supervised(*features: str) -> dict[str, Any]:
    return {"network": {"features": features}, "self_training": {"rounds": 0}}


METHODS: Mapping[str, Mapping[str, Any]] = {
    "base model": {"self_training": {"rounds": 0}},
    "supervised, same budget": {"self_training": {"rounds": 0}, "training": {"min_steps": _WHOLE_BUDGET}},
    "classical": {"self_training": _POOL | {"rule": "classical"}},
    "relabeled": {"self_training": _POOL},
}
INPUTS = {
    "word": _supervised("word"),
    "character": _supervised("unit"),
    "word + character": _supervised("word", "unit"),
    "ELMo": _supervised("elmo"),
}


def whole_recipe(data: DataSet) -> None:
    chooser, train = split_off(data.train, len(data.train) // 10)
    learner = data.learner("scrner", train, chooser)
    runs = {
        "BiLSTM-CRF on characters": data.predictions(data.learner("scrner", train, chooser, INPUTS["character"])),
        "base model": data.predictions(learner, "base_model"),
        "`scrner`": data.predictions(learner),
    }
    by_type("All labels, by type (Figure 7)", data.scored, runs)


def few_labels(data: DataSet, seeds: int) -> None:
    @cache
    def found(name: str) -> list[Record]:
        settings = {**METHODS, **INPUTS}[name]
        learners = (data.learner("scrner", split_off(data.train, FEW, s)[0], (), settings, s) for s in range(seeds))
        return [record for learner in learners for record in data.predictions(learner)]

    by_type(f"Inputs, {FEW} labels (Figure 6)", data.scored, {name: found(name) for name in INPUTS})
    by_type(f"Self-training, {FEW} labels (Table 1)", data.scored, {name: found(name) for name in METHODS})
    pairs = [("character", "ELMo"), *((name, "relabeled") for name in METHODS if name != "relabeled")]
    rows = [(f"{new} over {old}", paired_interval(data.scored, found(old), found(new))) for old, new in pairs]
    table("Paired differences", ["comparison", "F1 (95% interval)"], rows)


def label_shares(data: DataSet, plot: Path) -> None:
    lines: dict[str, dict[int, float]] = {"base model": {}, "relabeled": {}}
    for percent in range(10, 70, 10):
        train = split_off(data.train, len(data.train) * percent // 100)[0]
        learner = data.learner("scrner", train, (), {"self_training": _POOL | {"rounds": 1}})
        for line, stage in zip(lines.values(), ("base_model", "candidate"), strict=True):
            line[percent] = score(data.scored, data.predictions(learner, stage)).f1
    rows = [(name, *line.values()) for name, line in lines.items()]
    table("Share of labels, one round (Figure 5)", ["model", *(f"{percent}%" for percent in lines["relabeled"])], rows)
    plot_lines(plot, lines, "% of the training labels", "F1")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path, default=Path("docs/images/label-shares.png"))
    options = parser.parse_args()
    data = relics(options)
    whole_recipe(data)
    few_labels(data, options.seeds)
    label_shares(data, options.plot)


if __name__ == "__main__":
    main()
