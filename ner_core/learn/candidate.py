"""The `candidate` stage: the last stage's model, as a folder that holds all that tagging needs."""

import shutil
from pathlib import Path

from safetensors.numpy import load_file

from ner_core.learn.calibration import fitted_temperature
from ner_core.learn.evaluation import evaluate
from ner_core.learn.job import OUTCOME, Artifact, Job
from ner_core.learn.outcomes import Outcome
from ner_core.store.digests import DIGESTS, write_digests
from ner_core.store.files import read_json, write_json
from ner_core.tagging.features import KNOWLEDGE
from ner_core.tagging.knowledge import Knowledge
from ner_core.tagging.tagger import Tagger

_FOR_LEARNING = ("weights.safetensors", OUTCOME, "*.parquet", "*.png", DIGESTS)


def best_folder(result: Artifact) -> Path:
    """A round may point to an earlier one that scored better; a snapshot points to the model that it extends."""
    named = result.outcome.best_model
    return result.folder.parents[1] / named if named else result.folder


def best_tagger(result: Artifact) -> Tagger:
    tagger = Tagger.load(best_folder(result))
    if (result.folder / KNOWLEDGE).exists():
        return tagger.with_knowledge(Knowledge(**load_file(result.folder / KNOWLEDGE)))
    return tagger


def put_forward(job: Job) -> Outcome:
    *_, last = job.upstream.values()
    source = best_folder(last)
    shutil.copytree(source, job.folder, ignore=shutil.ignore_patterns(*_FOR_LEARNING), dirs_exist_ok=True)
    if (last.folder / KNOWLEDGE).exists():
        shutil.copyfile(last.folder / KNOWLEDGE, job.folder / KNOWLEDGE)
    tagger, dev = Tagger.load(job.folder), job.inputs.held_out
    scores = evaluate(tagger, dev) if dev else None
    card = {**read_json(source / "model.json"), **job.card, "scores": scores and scores.to_json()}
    write_json(job.folder / "model.json", card | {"temperature": fitted_temperature(tagger, dev)})
    write_digests(job.folder)
    if not scores:
        job.run.progress("unscored: there is no dev set")
    return Outcome(scores=scores, details={"from": f"{source.parent.name} {source.name}"})
