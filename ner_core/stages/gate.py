"""The gate: nothing replaces the model in use unless it scores at least as well on the current dev set."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ner_core.corpus.record_tables import read_records
from ner_core.learn.evaluation import evaluate
from ner_core.stages.config import GateSettings
from ner_core.stages.labels import LabelsResult
from ner_core.stages.learning import Learning, LearningResult
from ner_core.stages.result import Check, Result
from ner_core.stages.stage import CheckKind, NotReadyError, Stage, Work, stage
from ner_core.stages.track import Track
from ner_core.store.digests import DIGESTS, check_digests, write_digests
from ner_core.store.files import file_digest
from ner_core.store.registry import Registry
from ner_core.tagging.tagger import Tagger

DevScores = dict[str, Any]  # f1, and for each label in by_type its f1 and support
_MENTIONS_TO_BEAT_WEAK = 100


class ChampionResult(Result):
    decision: str
    inputs: dict[str, str]
    dev_f1: float | None
    dev_f1_by_type: dict[str, float]

    def outputs(self) -> list[Path]:
        """None: models are the user's, and only housekeeping removes one."""
        return []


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


def _dev_scores(registry: Registry, version: str, labels: LabelsResult | None) -> DevScores | None:
    """A model's scores on the current dev set, worked out once for each dev set."""
    dev = labels.dev_file if labels else None
    if dev is None:
        return None
    known, digest = registry.model(version).scores, file_digest(dev)
    if known and known["dev"] == digest:
        return known
    # Each model finds the words for itself, with its own dictionary.
    found = evaluate(Tagger.load(registry.folder(version)), [replace(one, words=None) for one in read_records(dev)])
    by_type = {label: {"f1": float(of.f1), "support": int(of.support)} for label, of in found.by_type.items()}
    scores = {"dev": digest, "f1": float(found.f1), "by_type": by_type}
    registry.amend(version, scores=scores)
    return scores


def _judge(track: Track, candidate: str, labels: LabelsResult) -> Check:
    registry, scores = track.registry, _dev_scores(track.registry, candidate, labels)
    champion = registry.champion
    standing = f"F1 {100 * scores['f1']:.2f}" if scores else "unscored, since there is no dev set"
    if champion is None or champion == candidate:
        return Check(True, f"{'The first model' if champion is None else 'Already the champion'}: {standing}.")
    champion_scores, mentions = _dev_scores(registry, champion, labels), sum(labels.train_mentions.values())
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


def _submit(candidate: Learning, work: Work) -> LearningResult:
    track, result = work.track, candidate.make(work)
    assert result.path is not None
    with track.lock("models"):
        track.registry.register(result.path, track.config.recipe, result.inputs)
        check = _judge(track, result.version, work.need(LabelsResult))
    return result.model_copy(update={"checks": {"gate": check}})


def with_gate(candidate: Learning) -> Stage:
    """The recipe's last stage also registers its model, and says whether it may replace the champion."""
    return replace(
        candidate.as_stage(),
        make=partial(_submit, candidate),
        outside=lambda track, _: (track.config.gate, track.registry.pinned),
        checks={"gate": CheckKind("The candidate scores at least as well as the champion on dev.", "notice")},
    )


def _mend(track: Track, version: str) -> None:
    """Copy a damaged model in again if its stage still has it. Otherwise say which file is damaged."""
    folder, trained = track.registry.folder(version), track.paths.learning / "candidate" / version
    if (trained / DIGESTS).exists():
        track.registry.keep_copy(trained)
    if not (folder / DIGESTS).exists():  # the first release wrote none
        Tagger.load(folder)
        write_digests(folder)
    check_digests(folder)


@stage(
    "gate",
    code=1,
    uses=["labels", "candidate"],
    settings=lambda track: track.config.gate,
    always=lambda track, _: True,
    early="read",
)
def champion(work: Work) -> ChampionResult:
    """The model in use: the pinned version, else the last candidate that passed the gate."""
    track, registry = work.track, work.track.registry
    labels, candidate = work.find(LabelsResult), work.find(LearningResult)
    with track.lock("models"):
        version, decision = registry.champion, "No candidate has learned from the present labels."
        if registry.pinned:
            version, decision = registry.pinned, "Pinned until `evertag promote --release`."
        elif labels and candidate and candidate.inputs["labels"] == labels.version:
            passed, decision = _judge(track, candidate.version, labels)
            version = candidate.version if passed else version
        if not version:
            raise NotReadyError("No model has been trained yet. Materialise `candidate` first.")
        _mend(track, version)
        registry.crown(version)
        scores = _dev_scores(registry, version, labels)
    return ChampionResult(
        version=version,
        summary=f"{version}. {decision}",
        path=track.paths.champion,
        decision=decision,
        inputs=registry.model(version).inputs,
        dev_f1=scores["f1"] if scores else None,
        dev_f1_by_type={label: of["f1"] for label, of in scores["by_type"].items()} if scores else {},
    )


def pin(track: Track, version: str | None) -> None:
    """Put a version in use whatever the gate says, or with None hand the choice back to the gate."""
    with track.lock("models"):
        if version:
            _mend(track, version)
            Tagger.load(track.registry.folder(version))
        track.registry.pin(version)
        if version:
            track.registry.crown(version)
