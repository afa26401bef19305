"""The recipe's stages, run on the track's current labels, dictionary and pools."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ner_core.errors import EvertagError
from ner_core.learn.job import Artifact, Inputs
from ner_core.learn.learner import Learner
from ner_core.learn.stages import stages_of
from ner_core.stages.dictionary import current_dictionary
from ner_core.stages.labels import TRAIN, current_labels, dev_file, has_mentions
from ner_core.stages.pools import POOL, current_pools, leaking_pools
from ner_core.stages.track import Track
from ner_core.stages.weak_labels import current_weak_labels
from ner_core.store.files import fingerprint


@dataclass(frozen=True)
class Lesson:
    """What the track would learn from now. Its files never change, whatever other runs do meanwhile."""

    inputs: Inputs
    versions: dict[str, str]  # of the labels, the dictionary and each pool
    version: str  # of all those, the recipe and the seed


def recipe_version(track: Track) -> str:
    config = track.config
    return fingerprint(stages_of(config.learning_recipe), config.seed, config.language, config.segmenter)


def current_lesson(track: Track) -> Lesson:
    labels, dictionary = current_labels(track), current_dictionary(track)
    pools = current_pools(track) if track.config.learning_recipe.uses_pool else {}
    if (pools or not has_mentions(labels)) and (leaking := leaking_pools(track)):
        raise EvertagError(f"The pool of {', '.join(leaking)} holds dev or test sentences. Materialise `pool` first.")
    weak = current_weak_labels(track)
    inputs = Inputs(
        lang=track.lang,
        train=(weak or labels).folder / TRAIN,
        dev=dev_file(labels),
        pools={domain: pool.folder / POOL for domain, pool in pools.items()},
        dictionary=dictionary.folder if dictionary else None,
        segmenter=track.config.segmenter.for_segmenter(),
    )
    versions = {"labels": labels.name} | ({"dictionary": dictionary.name} if dictionary else {})
    versions |= {"weak_labels": weak.name} if weak else {}
    versions |= {f"pool/{domain}": pool.name for domain, pool in pools.items()}
    return Lesson(inputs, versions, fingerprint(list(versions.items()), recipe_version(track)))


@dataclass(frozen=True)
class TrackLearner:
    lesson: Lesson
    learner: Learner

    def ensure(self, stage: str, domain: str | None = None) -> Artifact:
        if domain is not None and domain not in self.lesson.inputs.pools:
            raise EvertagError(f"The domain '{domain}' has no pool yet. Materialise its `pool` first.")
        return self.learner.ensure(stage, domain)


@contextmanager
def open_learner(track: Track) -> Iterator[TrackLearner]:
    """One learner at a time works on a track."""
    with track.lock("learning"):
        lesson, config = current_lesson(track), track.config
        learner = Learner(lesson.inputs, config.learning_recipe, track.paths.learning, config.seed, track.progress)
        yield TrackLearner(lesson, learner)
