"""A night, which is also `evertag run` and a track's update: every step that is not fresh, phase by phase.

One Dagster job cannot mix partition definitions, and a run of a range of partitions has one version for them all. So a
night is one run that records each asset as it makes it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

import dagster as dg

from assets.files import report_file_changes
from assets.witness import DagsterWitness, tell
from ner_core.errors import check_known
from ner_core.stages.engine import Engine
from ner_core.stages.findings import Finding, findings_of
from ner_core.stages.pages import is_crawled, pages
from ner_core.stages.stage import Options, Phase, Step
from ner_core.stages.summary import NightTally, summary_of
from pipelines.project import Project
from pipelines.runs import claim_run, mark_as_cancelled, prune_runs

WORK_OF: Mapping[Phase, str] = {
    "read": "reading the dictionaries and labels",
    "gather": "gathering new documents",
    "learn": "learning",
    "gate": "choosing the champion",
    "tag": "tagging",
    "publish": "writing the results",
}


class Batch(NamedTuple):
    """Steps that run one after another: a track's share of a phase, or one domain's."""

    engine: Engine
    phase: Phase
    steps: list[Step]

    def work(self) -> None:
        for step in self.steps:
            self.engine.attempt(step, options=self.options_for(step))

    def options_for(self, step: Step) -> Options:
        """Old documents wait for the gate, since tonight's model may retag them."""
        is_early = step.stage.phase != self.phase
        return replace(self.engine.options, retag_limit=0) if is_early else self.engine.options


# Has other processes work through batches that do not depend on each other, and waits for them.
Launcher = Callable[[Sequence[Batch]], None]


def chosen_domains(project: Project, track: str | None, domains: Sequence[str]) -> dict[str, list[str]]:
    """By track. With neither named, all of them."""
    tracks = project.chosen(track)
    check_known("domain", domains, [domain for one in tracks for domain in one.domains])
    chosen = {one.name: [name for name in one.domains if name in domains or not domains] for one in tracks}
    return {name: own for name, own in chosen.items() if own}


@dataclass
class _TrackNight:
    engine: Engine
    domains: list[str]

    def _covers(self, step: Step) -> bool:
        if step.stage.partitions != "domain":
            return True
        asks_site = step.stage is pages and is_crawled(self.engine.plan.track, step.partition)
        return step.partition in self.domains and (self.engine.options.crawl or not asks_site)

    @property
    def steps(self) -> list[Step]:
        return [step for step in self.engine.plan.steps() if self._covers(step)]

    def batches(self, phase: Phase) -> list[Batch]:
        steps = [step for step in self.steps if phase in (step.stage.phase, step.stage.early)]
        if not all(step.stage.partitions == "domain" for step in steps):
            return [Batch(self.engine, phase, steps)]
        return [Batch(self.engine, phase, [one for one in steps if one.partition == name]) for name in self.domains]

    def begin(self, context: dg.OpExecutionContext) -> Iterator[Finding]:
        track = self.engine.plan.track
        if track.paths.unfinished_night.exists():
            yield Finding("alert", track.name, track.name, "The previous run did not finish.")
        track.paths.ledger.mkdir(parents=True, exist_ok=True)
        track.paths.unfinished_night.touch()
        claim_run(context, track)
        report_file_changes(track, context.instance)
        for step in self.steps:
            self.engine.ledger.set_failure(step, None)

    def findings(self) -> list[Finding]:
        steps = dict.fromkeys([*self.steps, *self.engine.failed])
        return list(findings_of(self.engine.plan.track, steps, self.engine.failed))


def _work_through(
    phase: Phase, nights: Sequence[_TrackNight], context: dg.OpExecutionContext, launch: Launcher | None
) -> None:
    tell(context, f"{', '.join(night.engine.plan.track.name for night in nights)}: {WORK_OF[phase]}")
    batches = [batch for night in nights for batch in night.batches(phase)]
    if launch:
        launch(batches)
    else:
        for batch in batches:
            batch.work()


def run_night(
    project: Project,
    context: dg.OpExecutionContext,
    domains: Mapping[str, list[str]],
    options: Options,
    findings: list[Finding],
    launch: Launcher | None = None,
) -> str:
    """Return a summary, and add to `findings` what failed or is worth a look, even if the night breaks off.

    Raises `BusyError` if another night has one of the tracks.
    """
    plans = [project.plans[name] for name in domains]
    nights = [
        _TrackNight(Engine(plan, options, DagsterWitness(plan, context)), domains[plan.track.name]) for plan in plans
    ]
    with ExitStack() as held:
        for plan in plans:
            held.enter_context(plan.track.lock("night", wait=False))
        before = [NightTally.of(plan) for plan in plans]
        try:
            for night in nights:
                held.callback(night.engine.plan.track.paths.unfinished_night.unlink, missing_ok=True)
                findings += night.begin(context)
            # All new pages are tagged before any track trains. Then each track goes to its end in turn.
            phases: Sequence[Phase] = get_args(Phase)
            first_slow = phases.index("learn")
            for phase in phases[:first_slow]:
                _work_through(phase, nights, context, launch)
            for night in nights:
                for phase in phases[first_slow:]:
                    _work_through(phase, [night], context, launch)
        except dg.DagsterExecutionInterruptedError:
            mark_as_cancelled(context)
            raise
        finally:
            findings += [finding for night in nights for finding in night.findings()]
    if not any(finding.level == "error" for finding in findings):
        prune_runs(context.instance, [plan.track for plan in plans if domains[plan.track.name] == plan.track.domains])
    return "\n".join(summary_of(plan, tally, findings) for plan, tally in zip(plans, before, strict=True))
