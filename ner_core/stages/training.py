"""Training outside a project, through the same stages as the graph."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ner_core.corpus.records import Record
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.learn.cross_domain import domain_of, left_out_domains
from ner_core.learn.evaluation import Scores, evaluate
from ner_core.progress import Progress
from ner_core.review.splits import Splits, read_splits
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.engine import Engine, Witness
from ner_core.stages.files_read import FilesResult, files_read
from ner_core.stages.labels import LabelsResult, labels, store_splits
from ner_core.stages.plan import Plan
from ner_core.stages.result import Result
from ner_core.stages.stage import Step
from ner_core.stages.track import Track
from ner_core.store.files import whole_folder
from ner_core.store.paths import TrackPaths
from ner_core.tagging.tagger import Tagger


@dataclass
class Teller(Witness):
    tell: Progress

    def progress(self, step: Step, message: str) -> None:
        self.tell(f"{step}: {message}")

    def made(self, step: Step, result: Result) -> None:
        for description in result.files_read if isinstance(result, FilesResult) else ():
            self.progress(step, description)
        self.progress(step, result.summary)


def work_folder_of(out: Path) -> Path:
    return out.with_name(f"{out.name}.evertag-work")


def with_splits(plan: Plan, splits: Splits, name: object) -> Plan:
    """With these labels in place of the config's. `name` tells them from others that the track has had."""
    given = replace(labels, make=lambda work: store_splits(work.track, splits), outside=lambda track, _: name)
    return Plan(plan.track, [given if stage is labels else stage for stage in plan.stages])


def trained(plan: Plan, progress: Progress) -> Path:
    """The folder of the plan's candidate. Unlabelled text is read only if the recipe, or a lack of labels, needs it."""
    track, config, witness = plan.track, plan.track.config, Teller(progress)
    found = Engine(plan, witness=witness).update(plan.step("labels"))
    assert isinstance(found, LabelsResult)
    if track.domains and found.train_mentions and not config.learning_recipe.uses_pool:
        progress(f"The recipe '{config.recipe}' learns from labels alone, so the unlabelled text is not read.")
        plan = Plan(Track(config.without_sources(), track.paths), plan.stages)
    engine = Engine(plan, witness=witness)
    *_, candidate = [engine.update(step) for step in plan.steps(*plan.leading_to(plan.by_name["candidate"]))]
    return track.registry.folder(candidate.version)


@contextmanager
def _work_track(config: TrackConfig, out: Path) -> Iterator[Track]:
    """A track in a work folder beside `out`, which lets a second call resume and is removed when all is done."""
    named = [*config.labels.train, *config.labels.dev, *(source.file for source in config.dictionaries)]
    for path in (*named, *(source.files for source in config.sources)):
        if path and not path.exists():
            raise EvertagError(f"{path} does not exist.")
    work = work_folder_of(out)
    track = Track(config, TrackPaths(work.parent, work.name))
    with track.lock("training", wait=False):
        try:
            yield track
        except EvertagError:
            if not any(track.paths.learning.glob("*/*")):  # bad input, and nothing worth resuming
                shutil.rmtree(work)
            raise
        shutil.rmtree(work)


def train_model(config: TrackConfig, out: Path, progress: Progress) -> None:
    """`out` appears only when the model is complete."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise EvertagError(f"{out} already exists. Name a new folder, or remove that one.")
    with _work_track(config, out) as track:
        model = trained(plan_of(track), progress)
        with whole_folder(out) as draft:
            shutil.copytree(model, draft, dirs_exist_ok=True)


def score_across_domains(config: TrackConfig, beside: Path, progress: Progress) -> dict[str, Scores]:
    """For each domain of the labels, the scores of a model that was trained on the others."""
    scores = {}
    with _work_track(config, beside) as track:
        accounts: list[Account] = []
        splits = read_splits(config.labels, track.lang, accounts)
        for description in files_read(accounts):
            progress(description)
        train = [sentence.record for sentence in splits.train]
        scored: Sequence[Record] = [sentence.record for sentence in splits.dev] or train
        # With no dev set the train labels are scored, so they too must stay out of the pools.
        held_out = splits.held_out if splits.dev else np.union1d(splits.held_out, splits.settled)
        for domain in left_out_domains(train, scored):
            progress(f"leaving out {domain}")
            others = [sentence for sentence in splits.train if domain_of(sentence.record) != domain]
            fold = replace(splits, train=others, dev=[], held_out=held_out)
            model = trained(with_splits(plan_of(track), fold, (labels.outside(track, ""), domain)), progress)
            scores[domain] = evaluate(Tagger.load(model), [one for one in scored if domain_of(one) == domain])
    return scores
