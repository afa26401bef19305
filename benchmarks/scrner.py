"""The SCRNER paper's experiments with few relic labels. All runs share one ELMo. A second call resumes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from benchmarks.baseline_rules import liao, luan, xu
from benchmarks.data import DataSet, arguments, split_off
from benchmarks.running import Running, relic_documents
from benchmarks.tables import by_type, table
from ner_core import Record, Tagger
from ner_core.learn.calibration import LOWEST_CUT_OFF
from ner_core.learn.evaluation import paired_interval
from ner_core.learn.job import Job, Run
from ner_core.learn.recipes import recipe_named
from ner_core.learn.self_training import Rule, train_round
from ner_core.store.files import whole_folder

FEW = 200
OURS = "`scrner`, one round"
_DEFAULTS = recipe_named("scrner")
# The steps of the base model, the two other opinions and one round.
_WHOLE_BUDGET = 4 * _DEFAULTS.training.min_steps + _DEFAULTS.self_training.steps
_NO_ROUNDS = {"self_training": {"rounds": 0}}

METHODS: Mapping[str, Mapping[str, Any] | Rule] = {
    "base model": _NO_ROUNDS,
    "supervised, same budget": _NO_ROUNDS | {"training": {"min_steps": _WHOLE_BUDGET}},
    "Xu": xu,
    "Liao": liao,
    "classical (CSCRNER)": {"self_training": {"rounds": 1, "rule": "classical"}},
    "Luan": luan,
    OURS: {"self_training": {"rounds": 1}},
    "`scrner`, two rounds (the default)": {},
}
INPUTS = {
    name: _NO_ROUNDS | {"network": {"features": features}}
    for name, features in {
        "word": ("word",),
        "character": ("unit",),
        "word + character": ("word", "unit"),
        "ELMo": ("elmo",),
    }.items()
}


def trained(data: DataSet, method: Mapping[str, Any] | Rule, seed: int) -> Tagger:
    """The seed also chooses the labels."""
    learner = data.learner("scrner", split_off(data.train, FEW, seed)[0], (), {} if callable(method) else method, seed)
    if callable(method):
        upstream = {name: learner.ensure(name) for name in ("elmo", "base_model")}
        folder = data.work / "baselines" / f"{method.__name__}-{upstream['base_model'].version}"
        if not folder.exists():
            with whole_folder(folder) as draft:
                job = Job(learner.inputs, learner.recipe, Run(seed), "1", draft, {"version": ""}, upstream, None)
                train_round(job, method)
    else:
        folder = learner.ensure("candidate").folder
    tagger = Tagger.load(folder, 1)
    return replace(tagger, cut_offs=dict.fromkeys(tagger.labels, LOWEST_CUT_OFF), debris=None)  # all are read alike


def compared(title: str, running: Running, methods: Mapping[str, Any], leader: str, seeds: int) -> None:
    sets = {"running text": running.documents, "dev": running.data.scored}
    found: dict[str, dict[str, list[Record]]] = {name: {method: [] for method in methods} for name in sets}
    for seed in range(seeds):
        for method, settings in methods.items():
            tagger = trained(running.data, settings, seed)
            for name, records in sets.items():
                found[name][method] += tagger.stream(records)
    for name, records in sets.items():
        by_type(f"{title}, on {name}", records, found[name])
    leads = [
        (method, *(paired_interval(sets[name], found[name][method], found[name][leader]) for name in sets))
        for method in methods
        if method != leader
    ]
    table(f"The lead of {leader}, with its 95% interval", ["over", *sets], leads)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    running = relic_documents(options)
    compared(f"Self-training, {FEW} labels (Table 1)", running, METHODS, OURS, options.seeds)
    compared(f"Inputs, {FEW} labels (Figure 6)", running, INPUTS, "ELMo", options.seeds)


if __name__ == "__main__":
    main()
