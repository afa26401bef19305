"""How a function of `ner_core.learn` runs as a stage.

Its result is a folder named after the code, settings and inputs that made it, so a result that is there is used again.
"""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ner_core.errors import EvertagError
from ner_core.learn.evaluation import dev_report
from ner_core.learn.job import OUTCOME, Artifact, Inputs, Job, NoEncoderError, Run
from ner_core.learn.outcomes import Outcome
from ner_core.learn.recipes import Recipe
from ner_core.stages.dictionary import DictionaryResult
from ner_core.stages.labels import TRAIN, LabelsResult
from ner_core.stages.pools import PoolResult
from ner_core.stages.result import NO_VERSION, Result
from ner_core.stages.stage import NotReadyError, Stage, Step, Work, by_partition, only
from ner_core.stages.standing import Standing, Syllabus
from ner_core.stages.track import Track
from ner_core.stages.weak_labels import WeakLabelsResult
from ner_core.store.files import fingerprint, read_json, whole_folder, write_json


class LearningResult[SomeOutcome: Outcome](Result):
    outcome: SomeOutcome | None = None  # None if the stage was unavailable
    inputs: dict[str, str] = {}  # the versions of all that it was made from, however far upstream
    reused: bool = False

    @property
    def artifact(self) -> Artifact | None:
        return Artifact(self.path, self.outcome) if self.path and self.outcome else None

    def shown(self) -> dict[str, Any]:
        if not self.outcome:
            return {"unavailable": self.summary}
        own = self.outcome.model_dump(exclude={"scores", "details"}, exclude_none=True)
        scores = dev_report(self.outcome.scores) if self.outcome.scores else {}
        return scores | own | self.outcome.details | {"reused": self.reused, "inputs": self.inputs}


def inputs_of(track: Track, results: Mapping[Step, Result]) -> Inputs:
    labels, weak = (only(results, LabelsResult), only(results, WeakLabelsResult))
    if not (labels.train_mentions or weak.path):
        # A track that has never had a model is only waiting for its first labels.
        raise (EvertagError if track.registry.champion else NotReadyError)(
            "The training labels hold no entity, so there is nothing to learn. "
            "Give labels, or a dictionary and unlabelled text that its entries occur in."
        )
    dictionary = next(iter(by_partition(results, DictionaryResult).values()), None)
    return Inputs(
        lang=track.lang,
        train=(weak.path or labels.path) / TRAIN,
        dev=labels.dev_file,
        pools={domain: pool.file for domain, pool in by_partition(results, PoolResult).items()},
        dictionary=dictionary.path if dictionary else None,
        segmenter=track.config.segmenter.for_segmenter(),
    )


def _artifacts(work: Work) -> dict[str, Artifact]:
    """By stage; of one with partitions, the last."""
    learned = ((step, result) for step, result in work.inputs.items() if isinstance(result, LearningResult))
    return {step.stage.name: result.artifact for step, result in learned if result.artifact}


def _lineage(work: Work) -> dict[str, str]:
    versions: dict[str, str] = {}
    for step, result in work.inputs.items():
        versions |= result.inputs if isinstance(result, LearningResult) else {}
        versions[f"pool/{step.partition}" if isinstance(result, PoolResult) else step.stage.name] = result.version
    return {name: version for name, version in versions.items() if version != NO_VERSION}


@dataclass(frozen=True)
class Learning:
    name: str
    description: str
    function: str  # in ner_core.learn; named, not imported, so that the graph loads without torch
    recipe: Recipe
    _: KW_ONLY
    code: int
    needs: Sequence[str]  # besides the labels
    settings: Any
    partitions: Literal["round", "domain"] | None = None
    outcome: type[Outcome] = Outcome
    standing: Standing | None = None

    @property
    def result(self) -> type[LearningResult]:
        return LearningResult[self.outcome]  # type: ignore[name-defined]

    def as_stage(self) -> Stage:
        return Stage(
            self.name,
            self.description,
            self.make,
            self.result,
            "learn",
            self.code,
            needs=["labels", "weak_labels", *self.needs],
            partitions=self.partitions,
            settings=lambda track: (self.settings, self._seed(track), track.lang, track.config.segmenter),
            chained=bool(self.partitions),
        )

    def _seed(self, track: Track) -> int:
        """One pretraining serves every seed."""
        return 0 if self.standing and self.standing.learns_from == "text" else track.config.seed

    def make(self, work: Work) -> LearningResult:
        inputs = inputs_of(work.track, work.inputs)
        if self.standing:
            return self._kept_or_made(work, inputs, self.standing)
        learned, lineage = _artifacts(work), _lineage(work)
        earlier = learned.pop(self.name, None)
        version = fingerprint(work.way, work.step.partition, [*lineage.items()])
        return self._made(work, self._job(work, inputs, version, lineage, learned, earlier))

    def _kept_or_made(self, work: Work, inputs: Inputs, standing: Standing) -> LearningResult:
        syllabus, kept = standing.syllabus(inputs), work.standing(LearningResult)
        before = Syllabus.load(kept.path) if kept and kept.path else None
        if not (kept and before and before.may_serve(syllabus, work.need(LabelsResult).held_out_keys())):
            kept = before = None
        elif before.changed_share(syllabus) <= standing.refresh:
            summary = (
                f"{kept.version} stands: {before.changed_share(syllabus):.0%} of its {standing.learns_from} is new"
            )
            return kept.model_copy(update={"summary": summary, "reused": True, "unfinished": False})

        earlier = kept.artifact if kept and standing.continues else None
        syllabus = syllabus.after(before) if before and earlier else syllabus
        dictionary = work.find(DictionaryResult)
        version = fingerprint(
            work.way, syllabus.version, dictionary and dictionary.version, earlier and earlier.version
        )
        try:
            return self._made(work, self._job(work, inputs, version, {}, {}, earlier), syllabus)
        except NoEncoderError as error:
            if kept:
                return kept.model_copy(update={"summary": f"{kept.version} stands: {error}", "unfinished": True})
            return self.result(version=NO_VERSION, summary=str(error), unfinished=True)

    def _job(
        self,
        work: Work,
        inputs: Inputs,
        version: str,
        lineage: dict[str, str],
        upstream: dict[str, Artifact],
        earlier: Artifact | None,
    ) -> Job:
        track, folder = work.track, work.track.paths.learning / self.name / version
        run = Run(self._seed(track), work.progress, folder.with_name(f"{version}.checkpoint"))
        card = {"version": version, "recipe": track.config.recipe, "seed": track.config.seed, "inputs": lineage}
        return Job(inputs, self.recipe, run, work.step.partition, folder, card, upstream, earlier)

    def _made(self, work: Work, job: Job, syllabus: Syllabus | None = None) -> LearningResult:
        folder, reused = job.folder, job.folder.exists()
        if not reused:
            self._run(job, folder, syllabus)
        outcome = self.outcome.model_validate(read_json(folder / OUTCOME))
        score = f", dev F1 {100 * outcome.scores.f1:.1f}" if outcome.scores else ""
        summary = f"{'reused' if reused else 'made'} {folder.name}{score}"
        return self.result(
            version=folder.name, summary=summary, path=folder, outcome=outcome, inputs=job.card["inputs"], reused=reused
        )

    def _run(self, job: Job, folder: Path, syllabus: Syllabus | None) -> None:
        with whole_folder(folder) as draft:
            outcome: Outcome = pkgutil.resolve_name(f"ner_core.learn.{self.function}")(replace(job, folder=draft))
            write_json(draft / OUTCOME, outcome.model_dump(mode="json"))
            if syllabus:
                syllabus.save(draft)
        if job.run.checkpoint:
            job.run.checkpoint.unlink(missing_ok=True)
