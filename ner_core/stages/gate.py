"""The gate as stages: `candidate` is judged when it is made, and `champion` is the model in use."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ner_core.corpus.record_tables import read_records
from ner_core.errors import DamagedError, EvertagError
from ner_core.review.contender import Contender
from ner_core.review.panel import Panel
from ner_core.review.scored import Scored
from ner_core.review.verdict import Verdict, verdict
from ner_core.stages.labels import LabelsResult
from ner_core.stages.learning import Learning, LearningResult
from ner_core.stages.pools import pool_sample
from ner_core.stages.result import Check, Result
from ner_core.stages.scoring import POOL_SAMPLE, contender_of, scored
from ner_core.stages.stage import CheckKind, NotReadyError, Stage, Work, stage
from ner_core.stages.track import Track
from ner_core.store.digests import DIGESTS, check_digests, write_digests
from ner_core.tagging.tagger import Tagger


class ChampionResult(Result):
    decision: str
    inputs: dict[str, str]
    dev: Scored | None = None
    test: Scored | None = None

    def outputs(self) -> list[Path]:
        """None: models are the user's, and only housekeeping removes one."""
        return []

    def shown(self) -> dict[str, Any]:
        shown: dict[str, Any] = {"decision": self.decision, "inputs": self.inputs}
        for split, own in (("dev", self.dev), ("test", self.test)):
            if own:
                by_type = {label: of_type.f1 for label, of_type in own.by_type.items()}
                shown |= {split: str(own), f"{split}_f1": own.f1, f"{split}_f1_by_type": by_type}
        return shown


def _settings(track: Track) -> object:
    return track.config.gate, track.config.careful_characters > 0


def _earlier(track: Track, versions: Iterable[str]) -> Iterator[Contender]:
    """One that is lost or damaged must not stop the gate, which still has the champion to compare with."""
    for version in versions:
        with suppress(EvertagError, FileNotFoundError):
            _mend(track, version)
            yield contender_of(track, version)


def _judge(track: Track, candidate: str, labels: LabelsResult) -> Verdict:
    champion = track.registry.champion
    for version in {candidate, champion or candidate}:
        _mend(track, version)
    score = scored(track, candidate, "dev", labels.dev_file)
    if champion is None or champion == candidate:
        standing = f"F1 {score}" if score else "unscored, since there is no dev set"
        return Verdict(True, f"{'Already the champion' if champion else 'The first model'}: {standing}.", not champion)
    others = [model.version for model in track.registry.models() if model.version not in (candidate, champion)]
    best = next(_earlier(track, {*others} & {track.registry.best}), None)
    panel = Panel(partial(_earlier, track, others), partial(pool_sample, track, POOL_SAMPLE))
    dev = read_records(labels.dev_file) if labels.dev_file else []
    found = verdict(contender_of(track, candidate), contender_of(track, champion), best, dev, track.config.gate, panel)
    track.registry.amend(candidate, refusal=None if found.passed else found.message)
    return found


def _submit(candidate: Learning, work: Work) -> LearningResult:
    track, result = work.track, candidate.make(work)
    assert result.path is not None
    with track.lock("models"):
        track.registry.register(result.path, track.config.recipe, result.inputs)
        found = _judge(track, result.version, work.need(LabelsResult))
    return result.model_copy(update={"checks": {"gate": Check(found.passed, found.message)}})


def with_gate(candidate: Learning) -> Stage:
    """The recipe's last stage also registers its model, and says whether it may replace the champion."""
    return replace(
        candidate.as_stage(),
        make=partial(_submit, candidate),
        outside=lambda track, _: (_settings(track), track.registry.pinned),
        checks={"gate": CheckKind("The candidate may replace the champion.", "notice")},
    )


def _mend(track: Track, version: str) -> None:
    """Copy a damaged model in again if its stage still has it. Otherwise say which file is damaged."""
    folder, trained = track.registry.folder(version), track.paths.learning / "candidate" / version
    with suppress(DamagedError):
        if (folder / DIGESTS).exists():
            return check_digests(folder)
    if (trained / DIGESTS).exists():
        track.registry.keep_copy(trained)
    if not (folder / DIGESTS).exists():  # the first release wrote none
        Tagger.load(folder)
        write_digests(folder)
    check_digests(folder)


def _chosen(track: Track, labels: LabelsResult | None, candidate: LearningResult | None) -> tuple[str, str, bool]:
    """The version to use, whose files have been checked; why; and whether it is the best so far."""
    pinned, standing = track.registry.pinned, track.registry.champion
    if not pinned and labels and candidate and candidate.inputs["labels"] == labels.version:
        passed, decision, is_best = _judge(track, candidate.version, labels)
        return standing if standing and not passed else candidate.version, decision, is_best
    if not (version := pinned or standing):
        raise NotReadyError("No model has been trained yet. Materialise `candidate` first.")
    _mend(track, version)
    if pinned:
        return version, "Pinned until `evertag promote --release`.", False
    return version, "No candidate has learned from the present labels.", False


@stage(
    "gate",
    code=1,
    uses=["labels", "candidate"],
    settings=_settings,
    always=lambda track, _: True,
    early="read",
)
def champion(work: Work) -> ChampionResult:
    """The model in use: the pinned version, else the last candidate that passed the gate."""
    track, registry = work.track, work.track.registry
    labels, candidate = work.find(LabelsResult), work.find(LearningResult)
    with track.lock("models"):
        version, decision, is_best = _chosen(track, labels, candidate)
        registry.crown(version, is_best)
        dev = scored(track, version, "dev", labels.dev_file if labels else None)
        test = scored(track, version, "test", labels.test_file if labels else None)
    return ChampionResult(
        version=version,
        summary=f"{version}. {decision}",
        path=track.paths.champion,
        decision=decision,
        inputs=registry.model(version).inputs,
        dev=dev,
        test=test,
    )


def pin(track: Track, version: str | None) -> None:
    """Put a version in use whatever the gate says, or with None hand the choice back to the gate."""
    with track.lock("models"):
        if version:
            _mend(track, version)
            Tagger.load(track.registry.folder(version))
        track.registry.pin(version)
        if version:
            track.registry.crown(version, is_best=True)  # or the gate would hold a person's choice against them
