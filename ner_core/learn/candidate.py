"""The `candidate` stage: the last stage's model, as a folder that holds all that tagging needs."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

from ner_core.learn.calibration import (
    LOWEST_CUT_OFF,
    fitted_cut_offs,
    fitted_temperature,
    is_like_running_text,
    part_of_dev,
)
from ner_core.learn.evaluation import evaluate
from ner_core.learn.job import OUTCOME, Artifact, Job
from ner_core.learn.kept_scores import keeping_scores
from ner_core.learn.outcomes import Outcome
from ner_core.store.digests import DIGESTS, write_digests
from ner_core.store.files import read_json, write_json
from ner_core.tagging.debris import Debris
from ner_core.tagging.features import KNOWLEDGE
from ner_core.tagging.knowledge import Knowledge
from ner_core.tagging.tagger import DEBRIS, TRANSFORMER, Tagger

_FOR_LEARNING = ("weights.safetensors", "material.safetensors", OUTCOME, "*.parquet", "*.png", DIGESTS)
_NOISE = 0.01  # in F1


def best_folder(result: Artifact) -> Path:
    """A round may point to an earlier one that scored better; a snapshot points to the model that it extends."""
    named = result.outcome.best_model
    return result.folder.parents[1] / named if named else result.folder


def best_tagger(result: Artifact) -> Tagger:
    tagger = Tagger.load(best_folder(result))
    if (result.folder / KNOWLEDGE).exists():
        return tagger.with_knowledge(Knowledge(**load_file(result.folder / KNOWLEDGE)))
    return tagger


def _calibrated(job: Job, card: dict[str, Any]) -> dict[str, Any]:
    """The card with what the dev set shows. The folder must hold the model with this card."""
    dev, careful = job.inputs.held_out, card.get("careful")
    quick = Tagger.load(job.folder)
    quick = replace(quick, temperature=fitted_temperature(quick, dev))
    if is_random := is_like_running_text(dev, card.get("mention_rates")):
        quick = replace(quick, cut_offs=fitted_cut_offs(quick, dev))
    if careful:
        slower = keeping_scores(Tagger.load(job.folder, careful=True), job.upstream["teacher"].folder)
        slower, part = replace(slower, temperature=quick.temperature), part_of_dev(dev)
        if is_random:
            slower = replace(slower, cut_offs=fitted_cut_offs(slower, part))
        card = card | {"careful": careful | {"cut_offs": slower.cut_offs}}
        if evaluate(slower, part).f1 < evaluate(quick, part).f1 - _NOISE:
            job.run.progress("the transformer is left out: on dev, careful reading is worse than quick")
            shutil.rmtree(job.folder / TRANSFORMER)
            del card["careful"]
    return card | {"temperature": quick.temperature, "cut_offs": quick.cut_offs}


def put_forward(job: Job) -> Outcome:
    *_, last = job.upstream.values()
    source, dev, ignored = best_folder(last), job.inputs.held_out, shutil.ignore_patterns(*_FOR_LEARNING)
    shutil.copytree(source, job.folder, ignore=ignored, dirs_exist_ok=True)
    if (last.folder / KNOWLEDGE).exists():
        shutil.copyfile(last.folder / KNOWLEDGE, job.folder / KNOWLEDGE)
    card = {**read_json(source / "model.json"), **job.card}
    card.setdefault("cut_offs", dict.fromkeys(card["labels"], LOWEST_CUT_OFF))
    if "careful" in card:
        teacher = job.upstream["teacher"].folder
        shutil.copytree(teacher, job.folder / TRANSFORMER, ignore=ignored)
    write_json(job.folder / DEBRIS, asdict(Debris.unlike(job.inputs.gold, job.inputs.lang)))
    write_json(job.folder / "model.json", card)
    if dev:
        write_json(job.folder / "model.json", card := _calibrated(job, card))
    else:
        job.run.progress("unscored: there is no dev set")
    scores = evaluate(Tagger.load(job.folder), dev) if dev else None
    write_json(job.folder / "model.json", card | {"scores": scores and scores.to_json()})
    write_digests(job.folder)
    return Outcome(scores=scores, details={"from": f"{source.parent.name} {source.name}"})
