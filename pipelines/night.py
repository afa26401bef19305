"""A night, which is also `evertag run`: crawl, tag with the champion, learn, gate, retag and tidy.

One Dagster job cannot mix partition definitions, so a night is a series of runs, started from here.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import dagster as dg

from assets.factory import track_assets
from assets.inputs import file_changes
from assets.learning import round_keys
from assets.stage import PHASE_TAG
from ner_core.errors import check_known, plain_faults
from ner_core.learn.stages import stages_of
from ner_core.stages.entities import entities_table
from ner_core.stages.labels import current_labels, has_mentions
from ner_core.stages.learning import current_lesson
from ner_core.stages.pools import leaking_pools
from ner_core.stages.track import Track
from ner_core.stages.weak_labels import current_weak_labels
from ner_core.store.registry import Registry
from pipelines.alerts import send_alerts
from pipelines.history import History, prune_runs
from pipelines.project import Project
from pipelines.steps import HOLDER_TAG, TRACK_TAG, Finding, Runner, Step, StepResult

_UNDER_WAY = [getattr(dg.DagsterRunStatus, name) for name in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


@dataclass(frozen=True)
class Scope:
    """What a night covers. By default, everything."""

    track: str | None = None
    domains: Sequence[str] = ()
    since: date | None = None
    until: date | None = None
    retag_limit: int | None = None

    def domains_of(self, project: Project) -> dict[str, list[str]]:
        tracks = project.chosen(self.track)
        check_known("domain", list(self.domains), [domain for track in tracks for domain in track.domains])
        chosen = {t.name: [name for name in t.domains if name in self.domains or not self.domains] for t in tracks}
        return {name: domains for name, domains in chosen.items() if domains}


@dataclass
class _Night:
    project: Project
    runner: Runner
    scope: Scope
    findings: list[Finding] = field(default_factory=list)

    @cached_property
    def assets(self) -> dict[dg.AssetKey, dg.AssetsDefinition]:
        tracks = self.project.tracks.values()
        return {asset.key: asset for track in tracks for asset in track_assets(track, self.project.open_site)}

    def run(self, steps: Sequence[Step]) -> list[StepResult]:
        results = self.runner.run(steps)
        self.findings += [finding for result in results for finding in result.findings]
        return results

    def completes(self, step: Step) -> bool:
        return self.run([step])[0].made.issuperset(step.assets)

    def begin(self, track: Track) -> None:
        instance = self.runner.instance
        # Runs of a killed night would stay "started" for ever, and fill the run queue's slots.
        for run in instance.get_runs(dg.RunsFilter(tags={HOLDER_TAG: str(track.paths.root)}, statuses=_UNDER_WAY)):
            instance.report_run_failed(run, "Its process was killed. The next run took up its work.")
        if track.recall("night").get("under_way"):
            self.findings.append(Finding("alert", track.name, track.name, "The previous run did not finish."))
        track.remember("night", under_way=True, failures=[])
        for change in file_changes(track, instance):
            instance.report_runless_asset_event(change)

    def refresh(self, steps: Sequence[Step]) -> list[StepResult]:
        """Run those steps of single domains that have work to do. Recording a run costs more than an idle one does."""
        history = History(self.runner.instance)
        due = [step for step in steps if not history.is_fresh(step, self.assets)]
        results = self.run(due)
        return [results[due.index(step)] if step in due else StepResult(set(step.assets)) for step in steps]

    def crawl(self, tracks: Sequence[Track], domains: Mapping[str, list[str]]) -> list[Step]:
        """Return the steps that gave pages to work on."""
        days = {name: str(day) for name, day in (("since", self.scope.since), ("until", self.scope.until)) if day}
        steps = [Step(track, ["pages"], [name], {"pages": days}) for track in tracks for name in domains[track.name]]
        return [step for step, result in zip(steps, self.run(steps), strict=True) if result.made]

    def gathering(self, crawl: Step, labelled: bool) -> Step:
        """Tag what is new at once, before any training."""
        assets = ["documents", "sentences"]
        assets += ["entities"] if Registry(crawl.track.paths).champion else []
        assets += ["pool"] if labelled else []
        return Step(crawl.track, assets, crawl.partitions, {"entities": {"retag_limit": 0}})

    def learn(self, track: Track) -> None:
        # A domain that failed tonight, or was left out, must still lose what has joined dev.
        if not all(self.completes(Step(track, ["pool"], [domain])) for domain in leaking_pools(track)):
            return
        if not self.completes(Step(track, ["weak_labels"])):
            return
        if not (has_mentions(current_labels(track)) or current_weak_labels(track) or Registry(track.paths).champion):
            return  # nothing to learn from yet, so the night only queues sentences to label
        lesson, queue = current_lesson(track), self.project.config.night.training_queue
        partitions: Mapping[str | None, list[list[str]]] = {
            None: [[]],
            "round": [round_keys(track)],
            "domain": [[domain] for domain in lesson.inputs.pools],
        }
        for stage in stages_of(track.config.learning_recipe)[:-1]:
            for step in (Step(track, [stage.name], keys, queue=queue) for keys in partitions[stage.partitions]):
                if not History(self.runner.instance).has_learned(step, lesson.version) and not self.completes(step):
                    return
        self.run([Step(track, ["candidate", "champion"])])

    def retag(self, track: Track, gathered: Mapping[str, StepResult], earlier_champion: str | None) -> None:
        champion, limit = Registry(track.paths).champion, self.scope.retag_limit
        behind = [
            domain
            for domain, result in gathered.items()
            if "sentences" in result.made
            and (champion != earlier_champion or entities_table(track, domain).tools() - {champion})
        ]
        steps = [
            Step(track, ["entities"], [d], {"entities": {} if limit is None else {"retag_limit": limit}})
            for d in behind
        ]
        places = {step.place("entities") for step in steps}
        self.findings = [found for found in self.findings if found.level != "notice" or found.place not in places]
        self.run(steps)

    def publish(self, track: Track, domains: Sequence[str]) -> None:
        for key, asset in self.assets.items():
            if key.path[0] != track.name or asset.get_asset_spec().tags[PHASE_TAG] != "results":
                continue
            if asset.partitions_def:
                self.refresh([Step(track, [key.path[-1]], [domain]) for domain in domains])
            else:
                self.run([Step(track, [key.path[-1]])])

    def end(self, track: Track) -> None:
        failures = [str(found) for found in self.findings if found.level == "error" and found.track == track.name]
        track.remember("night", under_way=False, failures=failures)
        result = self.runner.run([Step(track, ["housekeeping"])])[0]
        if not result.made:  # else its check only repeats the failures above
            self.findings += result.findings
        elif not failures and not self.scope.domains:  # so every asset has a recent run to keep
            prune_runs(self.runner.instance, track)

    def work(self, tracks: Sequence[Track], domains: Mapping[str, list[str]]) -> None:
        champions = {track.name: Registry(track.paths).champion for track in tracks}
        read = self.run([Step(track, ["dictionary", "labels"]) for track in tracks])
        inputs = {track.name: result.made for track, result in zip(tracks, read, strict=True)}
        steps = [self.gathering(crawl, "labels" in inputs[crawl.track.name]) for crawl in self.crawl(tracks, domains)]
        gathered = list(zip(steps, self.refresh(steps), strict=True))
        for track in tracks:
            if inputs[track.name] == {"dictionary", "labels"}:
                self.learn(track)
            results = {step.partitions[0]: result for step, result in gathered if step.track is track}
            if Registry(track.paths).champion:
                self.retag(track, results, champions[track.name])
            if Registry(track.paths).champion or "labels" in inputs[track.name]:
                self.publish(track, [domain for domain, result in results.items() if "sentences" in result.made])
            self.end(track)


def run_night(project: Project, runner: Runner, scope: Scope, run_id: str | None = None) -> list[Finding]:
    """Return what failed or is worth a look. Raises `BusyError` if another night has one of the tracks."""
    domains = scope.domains_of(project)
    tracks, night = [project.tracks[name] for name in domains], _Night(project, runner, scope)
    with ExitStack() as locks:
        for track in tracks:
            locks.enter_context(track.lock("night", wait=False))
        try:
            with plain_faults():
                for track in tracks:
                    night.begin(track)
                if run_id:
                    runner.instance.add_run_tags(
                        run_id, dict.fromkeys((HOLDER_TAG, TRACK_TAG), str(tracks[0].paths.root))
                    )
                night.work(tracks, domains)
        except Exception as error:
            night.findings.append(Finding("error", "", project.folder.name, f"The run broke off: {error}"))
            raise
        finally:
            webhook, title = project.config.night.webhook, f"evertag project {project.folder.name}"
            if webhook and (reason := send_alerts(str(webhook), title, night.findings)):
                dg.get_dagster_logger().warning("The webhook could not be called: %s.", reason)
    return night.findings
