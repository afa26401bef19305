"""Training one model outside a project, with the same stage functions as the graph."""

import shutil
from collections.abc import Callable
from pathlib import Path

from ner_core.errors import EvertagError
from ner_core.storage import whole_folder
from ner_core.track.config import TrackConfig
from ner_core.track.dictionary import update_dictionary
from ner_core.track.documents import update_documents
from ner_core.track.labels import update_labels
from ner_core.track.learning import open_learner
from ner_core.track.paths import TrackPaths
from ner_core.track.pools import update_pool
from ner_core.track.sentences import update_sentences
from ner_core.track.track import Track


def work_folder_of(out: Path) -> Path:
    return out.with_name(f"{out.name}.evertag-work")


def train_model(config: TrackConfig, out: Path, progress: Callable[[str], None]) -> None:
    """`out` appears only when the model is complete. Until then a work folder beside it lets a second call resume."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise EvertagError(f"{out} already exists. Name a new folder, or remove that one.")
    named = [*config.labels.train, *config.labels.dev, *(source.file for source in config.dictionaries)]
    for path in (*named, *(source.files for source in config.sources)):
        if path and not path.exists():
            raise EvertagError(f"{path} does not exist.")

    work, recipe = work_folder_of(out), config.learning_recipe
    track = Track(config, TrackPaths(work.parent, work.name), progress)
    with track.lock("training", wait=False):
        try:
            progress(f"dictionary: {update_dictionary(track).summary}")
            progress(f"labels: {update_labels(track).summary}")
        except EvertagError:
            if not track.paths.learning.exists():  # bad input, and nothing worth resuming
                shutil.rmtree(work)
            raise
        if track.domains and not recipe.uses_pool:
            progress(f"The recipe '{config.recipe}' learns from labels alone, so the unlabelled text is not read.")
        for domain in track.domains if recipe.uses_pool else ():
            update_documents(track, domain)
            # Only the sentences that the pool takes are worth segmenting.
            update_sentences(track, domain, segment=False)
            progress(f"pool [{domain}]: {update_pool(track, domain, segment=recipe.segmented).summary}")
        with open_learner(track) as learning:
            model = learning.ensure("candidate").folder
        with whole_folder(out) as draft:
            shutil.copytree(model, draft, dirs_exist_ok=True)
        shutil.rmtree(work)
