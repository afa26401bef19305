"""`housekeeping`: pruning old versions that nothing refers to. Labels, raw pages and the champion are never touched."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

import pyarrow.compute as pc

from ner_core.stages.departed import departed_domains
from ner_core.stages.engine import LEARNING_LOCK
from ner_core.stages.findings import findings_of
from ner_core.stages.ledger import Ledger
from ner_core.stages.plan import Plan
from ner_core.stages.result import Check, Result
from ner_core.stages.stage import CheckKind, Stage, Work
from ner_core.stages.track import BusyError, Track
from ner_core.store.files import PARTIAL_SUFFIX, fingerprint, remove
from ner_core.store.versions import Versions

_WEEK = 7 * 24 * 3600


class HousekeepingResult(Result):
    pruned: dict[str, int]
    models_kept: int


def _models_in_rows(track: Track) -> set[str]:
    tables = (track.tables(domain).entities for domain in (*track.domains, *departed_domains(track)))
    return {version for table in tables for version in pc.unique(table.read(["model_version"])[0]).to_pylist()}


def _prune_models(track: Track) -> int:
    """Their entries stay, so that the report can show how the score has gone."""
    registry, keep = track.registry, track.config.keep_models
    with track.lock("models"):
        models = registry.models()
        champions = sorted((model for model in models if model.promoted), key=lambda model: model.promoted or "")
        old = {model.version for model in models[keep:]} - {model.version for model in champions[-keep:]}
        old -= {registry.champion, registry.candidate, registry.pinned, registry.best}
        for version in (old := old and old - _models_in_rows(track)):
            registry.discard(version)
    return len(old)


def _prune_inputs(track: Track, kept: Collection[str]) -> int:
    stores = [("dictionary", "", track.paths.dictionary), ("weak_labels", "", track.paths.weak_labels)]
    stores += [("pool", domain, track.paths.pool(domain)) for domain in track.domains]
    pruned = 0
    for name, domain, folder in stores:
        with suppress(BusyError), track.lock(name, domain, wait=False):
            current = Versions(folder).current()
            pruned += Versions(folder).prune({*kept, current.name if current else ""})
    return pruned


def _prune_learning(plan: Plan) -> int:
    """Results that neither the ledger nor a kept model names, with the checkpoints and caches beside them."""
    track, ledger = plan.track, Ledger(plan.track.paths)
    with suppress(BusyError), track.lock(LEARNING_LOCK, wait=False):
        learned = (ledger.result(step) for step in plan.steps() if step.stage.phase == "learn")
        current = {result.version for result in learned if result}
        models = track.registry.models()
        of_champion = {v for model in models if model.version == track.registry.champion for v in model.inputs.values()}
        stored = track.paths.learning.glob("*/[!.]*")
        unused = [path for path in stored if path.name.partition(".")[0] not in current | of_champion]
        for path in unused:
            remove(path)
        return len(unused) + _prune_inputs(track, current | {v for model in models for v in model.inputs.values()})
    return 0


def _prune_leftovers(track: Track) -> int:
    """Drafts of killed runs, and the word caches of earlier segmenters, once they have lain untouched for a week."""
    caches = sorted(track.paths.word_caches.glob("*.sqlite"), key=lambda file: file.stat().st_mtime)
    leftovers = [*caches[:-1], *track.paths.root.rglob(f".*{PARTIAL_SUFFIX}")]
    old = [path for path in leftovers if path.exists() and time.time() - path.stat().st_mtime > _WEEK]
    for path in old:
        remove(path)
    return len(old)


def _tidy(others: Sequence[Stage], work: Work) -> HousekeepingResult:
    track, plan = work.track, Plan(work.track, others)
    failures = [str(found) for found in findings_of(track, plan.steps()) if found.level == "error"]
    pruned = {"models": _prune_models(track), "leftovers": _prune_leftovers(track)}
    # After a failure, the next night resumes from what is half done.
    pruned["learning"] = 0 if failures else _prune_learning(plan)
    kept = [model.version for model in track.registry.models()]
    return HousekeepingResult(
        version=fingerprint(kept),
        summary=f"{sum(pruned.values())} pruned; {len(kept)} models kept",
        checks={"night_succeeded": Check(not failures, "\n".join(failures) or "Nothing failed.")},
        pruned=pruned,
        models_kept=len(kept),
    )


def housekeeping_after(others: Sequence[Stage]) -> Stage:
    return Stage(
        "housekeeping",
        "Prunes old models and inputs that nothing refers to. Labels, raw pages and the champion always stay.",
        partial(_tidy, others),
        HousekeepingResult,
        "publish",
        code=1,
        uses=["champion"],
        always=lambda track, _: True,
        checks={"night_succeeded": CheckKind("No step or check of the last night failed.", "error", repeats=True)},
    )
