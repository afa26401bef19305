"""The `candidate` stage: the last stage's model, as a folder that holds all that tagging needs."""

import shutil

from ner_core.learn.evaluation import evaluate
from ner_core.learn.job import Job, Report
from ner_core.model.features import KNOWLEDGE
from ner_core.model.tagger import Tagger
from ner_core.storage import read_json, write_json

_FOR_LEARNING = ("weights.safetensors", "report.json", "*.parquet", "*.png")


def put_forward(job: Job) -> Report:
    *_, last = job.upstream.values()
    # A stage may point to an earlier result that is the better model.
    source = last.folder.parents[1] / last.report["best_model"] if "best_model" in last.report else last.folder
    shutil.copytree(source, job.folder, ignore=shutil.ignore_patterns(*_FOR_LEARNING), dirs_exist_ok=True)
    if (last.folder / KNOWLEDGE).exists():
        shutil.copyfile(last.folder / KNOWLEDGE, job.folder / KNOWLEDGE)
    scores = evaluate(Tagger.load(job.folder), job.inputs.held_out) if job.inputs.held_out else None
    card = {**read_json(source / "model.json"), **job.card, "scores": scores and scores.to_json()}
    write_json(job.folder / "model.json", card)
    report: Report = {"from": f"{source.parent.name} {source.name}", "inputs": card["inputs"]}
    job.run.progress(f"dev F1 {100 * scores.f1:.1f}" if scores else "unscored: there is no dev set")
    return report | (scores.to_report() if scores else {"dev_f1": "unscored: there is no dev set"})
