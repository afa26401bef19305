"""A track's stages as steps, and which steps each one reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ner_core.stages.stage import Stage, Step
from ner_core.stages.track import Track


@dataclass(frozen=True)
class Plan:
    track: Track
    stages: Sequence[Stage]  # each after those that it reads

    @cached_property
    def by_name(self) -> dict[str, Stage]:
        return {stage.name: stage for stage in self.stages}

    @cached_property
    def ways(self) -> dict[Stage, str]:
        return {stage: stage.way(self.track) for stage in self.stages}

    def step(self, name: str, partition: str = "") -> Step:
        return Step(self.by_name[name], partition)

    def partitions(self, stage: Stage) -> list[str]:
        if stage.partitions == "round":
            return [str(number + 1) for number in range(self.track.config.learning_recipe.rounds)]
        return self.track.domains if stage.partitions else [""]

    def steps(self, *stages: Stage) -> list[Step]:
        """Of these stages, or of all."""
        return [Step(stage, partition) for stage in stages or self.stages for partition in self.partitions(stage)]

    def read_stages(self, reader: Stage) -> list[Stage]:
        return [stage for stage in self.stages if stage.name in (*reader.needs, *reader.uses)]

    def read_steps(self, step: Step) -> Iterator[tuple[Step, bool]]:
        """Each step that this one reads, in order, and whether it cannot do without."""
        for stage in self.read_stages(step.stage):
            if stage.partitions in (None, step.stage.partitions):
                yield Step(stage, step.partition if stage.partitions else ""), stage.name in step.stage.needs
            else:
                yield from ((one, False) for one in self.steps(stage))
        if step.stage.chained:
            own = self.steps(step.stage)
            yield from ((one, False) for one in own[: own.index(step)])

    def leading_to(self, last: Stage) -> list[Stage]:
        """The stage and all that it reads, however far upstream."""
        wanted = {last}
        for stage in reversed(self.stages):
            if stage in wanted:
                wanted.update(self.read_stages(stage))
        return [stage for stage in self.stages if stage in wanted]
