"""One recipe on one choice of labels, through the pipeline's own stages."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from benchmarks.usage import cpu_seconds, log
from ner_core.learn.job import Artifact, Inputs
from ner_core.learn.recipes import Recipe
from ner_core.stages.engine import Engine
from ner_core.stages.learning import LearningResult, inputs_of
from ner_core.stages.plan import Plan
from ner_core.stages.result import Result
from ner_core.stages.stage import Step
from ner_core.stages.training import Teller
from ner_core.store.files import read_if_there, remove, write_json


@dataclass(frozen=True)
class Learner:
    """Many share one track, where each finds what it or another has learned before."""

    plan: Plan

    @property
    def recipe(self) -> Recipe:
        return self.plan.track.config.learning_recipe

    @property
    def stages(self) -> list[str]:
        return [stage.name for stage in self.plan.stages if issubclass(stage.result, LearningResult)]

    def partitions(self, name: str) -> list[str]:
        return self.plan.partitions(self.plan.by_name[name])

    @property
    def inputs(self) -> Inputs:
        return inputs_of(self.plan.track, self._up_to(self.plan.step("weak_labels")))

    def ensure(self, name: str, partition: str = "") -> Artifact | None:
        """None if the stage is unavailable."""
        step = self.plan.step(name, partition)
        return self._up_to(step)[step].artifact

    def seconds(self) -> dict[str, float]:
        """Each learning stage's CPU time, as noted when it was made."""
        seconds = dict.fromkeys(self.stages, 0.0)
        for step, result in self._up_to(self.plan.step("candidate")).items():
            if step.stage.name in seconds and result.path:
                note = read_if_there(self.plan.track.paths.root / "seconds" / f"{result.version}.json")
                seconds[step.stage.name] += note.get("seconds", math.nan)
        return seconds

    def _up_to(self, last: Step) -> Mapping[Step, Result]:
        engine, paths, results = Engine(self.plan, witness=Teller(log)), self.plan.track.paths, {}
        steps = self.plan.steps(*self.plan.leading_to(last.stage))
        for step in steps[: steps.index(last) + 1]:
            began, results[step] = cpu_seconds(), engine.update(step)
            note = paths.root / "seconds" / f"{results[step].version}.json"
            if isinstance(results[step], LearningResult) and not note.exists():
                write_json(note, {"seconds": cpu_seconds() - began})
        remove(paths.models)  # the registry's copies would fill the disk
        return results
