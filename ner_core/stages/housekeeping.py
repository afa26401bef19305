"""Pruning old versions that nothing refers to. Labels, raw pages and the champion are never touched."""

import shutil
import time

from ner_core.stages.entities import entities_table
from ner_core.stages.learning import open_learner
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import PARTIAL_SUFFIX, fingerprint
from ner_core.store.registry import Registry
from ner_core.store.versions import Versions

_DAY = 24 * 3600


def _wanted_models(track: Track) -> set[str | None]:
    registry, keep = Registry(track.paths), track.config.keep_models
    models = registry.models()
    champions = sorted((model for model in models if model.promoted), key=lambda model: model.promoted or "")
    # Domains that have left the config still have their rows.
    tables = [entities_table(track, folder.name) for folder in track.paths.all_entities.glob("*/")]
    return {
        *(registry.champion, registry.candidate, registry.pinned),
        *(model.version for model in (*models[:keep], *champions[-keep:])),
        *(version for table in tables for version in table.tools()),
    }


def _prune_models(track: Track) -> int:
    registry = Registry(track.paths)
    with track.lock("models"):
        wanted = _wanted_models(track)
        old = [model.version for model in registry.models() if model.version not in wanted]
        for version in old:
            registry.remove(version)
    return len(old)


def _prune_inputs(track: Track) -> int:
    used = {version for model in Registry(track.paths).models() for version in model.inputs.values()}
    with track.lock("dictionary"):
        pruned = Versions(track.paths.dictionary).prune(used)
    with track.lock("weak_labels"):
        pruned += Versions(track.paths.weak_labels).prune(used)
    for domain in track.domains:
        with track.lock("pool", domain):
            pruned += Versions(track.paths.pool(domain)).prune(used)
    return pruned


def _prune_leftovers(track: Track) -> int:
    """Drafts of killed runs, and the word caches of earlier segmenters, once they have lain untouched for a week."""
    caches = sorted(track.paths.word_caches.glob("*.sqlite"), key=lambda file: file.stat().st_mtime)
    leftovers = [*caches[:-1], *track.paths.root.rglob(f".*{PARTIAL_SUFFIX}")]
    old = [path for path in leftovers if path.exists() and time.time() - path.stat().st_mtime > 7 * _DAY]
    for path in old:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    return len(old)


def tidy(track: Track, prune_learning: bool = True) -> Outcome:
    """`prune_learning` is off after a failed night, whose half-done stages the next one resumes."""
    report = {"pruned/models": _prune_models(track), "pruned/leftovers": _prune_leftovers(track), "pruned/inputs": 0}
    if prune_learning and Registry(track.paths).candidate:
        with open_learner(track) as learning:
            learning.learner.prune()
            report["pruned/inputs"] = _prune_inputs(track)
    kept = [model.version for model in Registry(track.paths).models()]
    summary = f"{sum(report.values())} pruned; {len(kept)} models kept"
    return Outcome(fingerprint(kept), summary, report | {"models_kept": len(kept)})
