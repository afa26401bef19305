"""The gate: nothing replaces the model in use unless it scores at least as well on the current dev set."""

from typing import Any

from ner_core.corpus.record_tables import read_records
from ner_core.errors import EvertagError
from ner_core.learn.evaluation import evaluate
from ner_core.stages.config import GateSettings
from ner_core.stages.labels import current_labels, dev_file, train_mentions
from ner_core.stages.learning import TrackLearner, recipe_version
from ner_core.stages.track import Check, Outcome, Track
from ner_core.store.files import file_digest
from ner_core.store.registry import Registry
from ner_core.tagging.tagger import Tagger

DevScores = dict[str, Any]  # f1, and for each label in by_type its f1 and support
_MENTIONS_TO_BEAT_WEAK = 100


def verdict(candidate: DevScores, champion: DevScores, settings: GateSettings) -> Check:
    comparison = f"F1 {100 * candidate['f1']:.2f} against the champion's {100 * champion['f1']:.2f}"
    if candidate["f1"] < champion["f1"]:
        return Check(False, f"Refused: {comparison}.")
    for label, before in champion["by_type"].items():
        after = candidate["by_type"].get(label, {"f1": 0.0})
        if before["support"] >= settings.type_support and before["f1"] - after["f1"] > settings.type_drop:
            fall = f"{label} falls from {100 * before['f1']:.1f} to {100 * after['f1']:.1f}"
            return Check(False, f"Refused: {fall} on {before['support']} dev mentions, despite {comparison}.")
    return Check(True, f"Passed: {comparison}.")


def _dev_scores(track: Track, version: str) -> DevScores | None:
    """A model's scores on the current dev set, worked out once for each dev set."""
    registry, dev = Registry(track.paths), dev_file(current_labels(track))
    if dev is None:
        return None
    known, digest = registry.model(version).scores, file_digest(dev)
    if known and known["dev"] == digest:
        return known
    found = evaluate(Tagger.load(registry.folder(version)), read_records(dev))
    by_type = {label: {"f1": float(of.f1), "support": int(of.support)} for label, of in found.by_type.items()}
    scores = {"dev": digest, "f1": float(found.f1), "by_type": by_type}
    registry.amend(version, scores=scores)
    return scores


def _judge(track: Track, candidate: str) -> Check:
    registry, scores = Registry(track.paths), _dev_scores(track, candidate)
    champion = registry.champion
    standing = f"F1 {100 * scores['f1']:.2f}" if scores else "unscored, since there is no dev set"
    if champion is None or champion == candidate:
        return Check(True, f"{'The first model' if champion is None else 'Already the champion'}: {standing}.")
    champion_scores, mentions = _dev_scores(track, champion), train_mentions(current_labels(track))
    was_weak, is_weak = ("weak_labels" in registry.model(version).inputs for version in (champion, candidate))
    if scores and champion_scores:
        check = verdict(scores, champion_scores, track.config.gate)
    elif registry.model(champion).scores:
        check = Check(False, "Refused: the champion was scored, and there is no longer a dev set to compare them on.")
    elif is_weak and not was_weak:
        check = Check(False, "Refused: the champion learned from labels, and now there are none.")
    elif was_weak and not is_weak and mentions < _MENTIONS_TO_BEAT_WEAK:
        few = f"{mentions} labelled mentions are unlikely to beat the champion's weak labels"
        check = Check(False, f"Refused: {few}. Label {_MENTIONS_TO_BEAT_WEAK}, or a dev set to compare them on.")
    else:
        check = Check(True, f"Passed {standing}.")
    registry.amend(candidate, refusal=None if check.passed else check.message)
    return check


def submit_candidate(track: Track, learning: TrackLearner) -> tuple[str, Check]:
    """Register the recipe's last stage, and say whether it may replace the champion."""
    folder = learning.ensure("candidate").folder
    inputs = learning.lesson.versions | {"settings": recipe_version(track)}
    with track.lock("models"):
        version = Registry(track.paths).register(folder, track.config.recipe, inputs)
        return version, _judge(track, version)


def update_champion(track: Track) -> Outcome:
    """Promote the candidate if it passes the gate and no version is pinned."""
    registry = Registry(track.paths)
    with track.lock("models"):
        if version := registry.pinned:
            decision = "Pinned until `evertag promote --release`."
        elif candidate := registry.candidate:
            passed, decision = _judge(track, candidate)
            version = candidate if passed else registry.champion
        if not version:
            raise EvertagError("No model has been trained yet. Materialise `candidate` first.")
        registry.crown(version)
        scores, model = _dev_scores(track, version), registry.model(version)
    report: dict[str, Any] = {"model_version": version, "decision": decision, "inputs": model.inputs}
    if scores:
        report |= {"dev_f1": scores["f1"], **{f"dev_f1/{label}": of["f1"] for label, of in scores["by_type"].items()}}
    return Outcome(version, f"{version}. {decision}", report | {"path": track.paths.champion})


def pin(track: Track, version: str | None) -> None:
    """Put a version in use whatever the gate says, or with None hand the choice back to the gate."""
    with track.lock("models"):
        Registry(track.paths).pin(version)
        if version:
            Registry(track.paths).crown(version)
