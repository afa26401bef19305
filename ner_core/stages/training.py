"""Training one model outside a project, with the same stage functions as the graph."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ner_core.errors import EvertagError
from ner_core.learn.cross_domain import folds
from ner_core.learn.evaluation import Scores, evaluate
from ner_core.learn.job import Progress
from ner_core.learn.learner import Learner
from ner_core.stages.config import TrackConfig
from ner_core.stages.dictionary import update_dictionary
from ner_core.stages.documents import update_documents
from ner_core.stages.labels import current_labels, has_mentions, update_labels
from ner_core.stages.learning import current_lesson, open_learner
from ner_core.stages.pools import update_pool
from ner_core.stages.sentences import update_sentences
from ner_core.stages.track import Track
from ner_core.stages.weak_labels import update_weak_labels
from ner_core.store.files import whole_folder
from ner_core.store.paths import TrackPaths
from ner_core.tagging.tagger import Tagger


def work_folder_of(out: Path) -> Path:
    return out.with_name(f"{out.name}.evertag-work")


def prepare_inputs(track: Track) -> None:
    """Read the dictionary and labels, and the unlabelled text if the recipe or a lack of labels calls for it."""
    config, progress, recipe = track.config, track.progress, track.config.learning_recipe
    progress(f"dictionary: {update_dictionary(track).summary}")
    progress(f"labels: {update_labels(track).summary}")
    cold = not has_mentions(current_labels(track))
    reads_text = recipe.uses_pool or cold
    if track.domains and not reads_text:
        progress(f"The recipe '{config.recipe}' learns from labels alone, so the unlabelled text is not read.")
    for domain in track.domains if reads_text else ():
        update_documents(track, domain)
        # Only the sentences that the pool takes are worth segmenting.
        update_sentences(track, domain, segment=False)
        progress(f"pool [{domain}]: {update_pool(track, domain, segment=recipe.segmented).summary}")
    if cold:
        progress(f"weak labels: {update_weak_labels(track).summary}")


@contextmanager
def _work_track(config: TrackConfig, out: Path, progress: Progress) -> Iterator[Track]:
    """A track in a work folder beside `out`, which lets a second call resume and is removed when all is done."""
    named = [*config.labels.train, *config.labels.dev, *(source.file for source in config.dictionaries)]
    for path in (*named, *(source.files for source in config.sources)):
        if path and not path.exists():
            raise EvertagError(f"{path} does not exist.")
    work = work_folder_of(out)
    track = Track(config, TrackPaths(work.parent, work.name), progress)
    with track.lock("training", wait=False):
        try:
            prepare_inputs(track)
            yield track
        except EvertagError:
            if not track.paths.learning.exists():  # bad input, and nothing worth resuming
                shutil.rmtree(work)
            raise
        shutil.rmtree(work)


def train_model(config: TrackConfig, out: Path, progress: Progress) -> None:
    """`out` appears only when the model is complete."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise EvertagError(f"{out} already exists. Name a new folder, or remove that one.")
    with _work_track(config, out, progress) as track:
        with open_learner(track) as learning:
            model = learning.ensure("candidate").folder
        with whole_folder(out) as draft:
            shutil.copytree(model, draft, dirs_exist_ok=True)


def score_across_domains(config: TrackConfig, beside: Path, progress: Progress) -> dict[str, Scores]:
    """For each domain of the labels, the scores of a model that was trained on the others."""
    scores = {}
    with _work_track(config, beside, progress) as track:
        inputs, folder = current_lesson(track).inputs, track.paths.learning
        if not inputs.held_out:  # the train labels are then scored, so they too must stay out of the pools
            inputs = inputs.with_pools_free_of(inputs.gold, folder)
        for fold in folds(inputs.gold, inputs.held_out):
            progress(f"leaving out {fold.domain}")
            chosen = inputs.with_labels(fold.train, (), folder)
            model = Learner(chosen, config.learning_recipe, folder, config.seed, progress).ensure("candidate")
            scores[fold.domain] = evaluate(Tagger.load(model.folder), fold.scored)
    return scores
