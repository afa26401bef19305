"""What a user does to the labels, and what the next run then does, on copies of the demo."""

import json

import pandas as pd
import pytest

from ner_core import Tagger
from ner_core.review.verdict import STARTER

STEPS = {"training": {"max_steps": 150, "checks": 1}}


def read(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def relabel(bench, **splits):
    """Each split is a mapping from a file's name to its rows."""
    for name, rows in (item for files in splits.values() for item in files.items()):
        own = ({key: value for key, value in row.items() if key != STARTER} for row in rows)
        (bench.folder / name).write_text("\n".join(map(json.dumps, own)))
    with bench.config() as config:
        config["tracks"]["relics"]["labels"] = {split: list(files) for split, files in splits.items()}


def run(bench):
    """The candidate's version, and the champion."""
    return bench.update("labels", "candidate").version, bench.update("champion")


def start_with(bench, **splits):
    """These labels make the champion, whatever the gate says."""
    relabel(bench, **splits)
    bench.registry.crown(version := run(bench)[0], is_best=True)
    return version


@pytest.fixture
def starter(bench):
    return [read(bench.folder / f"starter/relics/{split}.jsonl") for split in ("train", "dev")]


def without(label, rows):
    return [row | {"spans": [span for span in row["spans"] if span["label"] != label]} for row in rows]


def test_corrections_reach_the_results_whichever_model_is_in_use(bench, starter):
    tasks = json.loads((bench.relics.paths.review_queue("collection") / "label-studio.json").read_bytes())[:27]
    for task in tasks:
        region = {"value": {"start": 0, "end": 2, "labels": ["MC"]}}
        task["annotations"] = [{"result": [region], "updated_at": "2026-03-01T08:00:00Z"}]
    corrected = {task["data"]["text"] for task in tasks}
    before, entities = bench.update("champion"), bench.entities()
    relabel(bench, train={"train.jsonl": starter[0], "export.json": tasks}, dev={"dev.jsonl": starter[1]})

    bench.registry.pin(before.version)
    candidate, champion = run(bench)
    assert champion.version == before.version != candidate and champion.dev.f1 == before.dev.f1
    bench.update("entities[collection]", "links", "proposals", "tables")
    mentions = pd.read_parquet(bench.relics.paths.mentions("collection"))
    sentences = pd.read_parquet(bench.relics.paths.sentences("collection"))
    sentences = sentences[sentences.text.isin(corrected)]
    assert len(sentences) >= 27
    for sentence in sentences.itertuples():
        own = mentions[(mentions.document_id == sentence.document_id) & (mentions.part == sentence.part)]
        own = own[own.start.between(sentence.start, sentence.start + len(sentence.text) - 1)]
        assert own[["text", "label", "labelled"]].values.tolist() == [[sentence.text[:2], "MC", True]]
    assert bench.entities().equals(entities)


@pytest.mark.slow
def test_a_new_type_is_learned_from_a_file_of_its_own(bench, starter, evertag):
    train, dev = starter
    with bench.config() as config:
        config["tracks"]["relics"]["settings"] = STEPS
    old, old_dev = {"old.jsonl": without("CRD", train[:90])}, {"dev.jsonl": without("CRD", dev)}
    start_with(bench, train=old, dev=old_dev)

    relabel(bench, train=old | {"new.jsonl": train[90:]}, dev=old_dev)
    assert "old.jsonl: 90 sentences do not cover CRD" in evertag("check", "--project", bench.folder)
    candidate, champion = run(bench)
    assert champion.version == candidate and "leaving aside the new CRD" in champion.decision
    assert "CRD" not in champion.dev.by_type
    scores = json.loads(evertag("evaluate", champion.path, bench.folder / "starter/relics/dev.jsonl", "--json"))
    assert scores["by_type"]["CRD"]["recall"] > 0.7

    queues = [bench.update("dev_sample", f"review_queue[{name}]") for name in bench.relics.domains]
    tasks = [
        task for one in queues for task in json.loads((one.path / "label-studio.json").read_bytes())[: one.for_dev]
    ]
    assert {task["data"]["text"] for task in tasks} == {row["text"] for row in dev}
    answers = {row["text"]: row["spans"] for row in dev}
    for task in tasks:
        assert "annotations" not in task and "CRD" not in json.dumps(task["predictions"])
        regions = [{"value": span | {"labels": [span["label"]]}} for span in answers[task["data"]["text"]]]
        task["annotations"] = [{"result": regions, "updated_at": "2026-03-01T08:00:00Z"}]
    relabel(bench, train=old | {"new.jsonl": train[90:], "export.json": tasks}, dev=old_dev)
    assert bench.update("labels", "champion").dev.by_type["CRD"].f1 == pytest.approx(scores["by_type"]["CRD"]["f1"])
    assert not bench.update("dev_sample", "review_queue[news]").for_dev


@pytest.mark.slow
def test_a_champion_does_not_win_on_sentences_that_it_learned(bench, starter):
    train, dev = starter
    with bench.config() as config:
        config["tracks"]["relics"]["settings"] = STEPS
    start_with(bench, train={"train.jsonl": train[:50]}, dev={"dev.jsonl": dev})

    relabel(bench, train={"train.jsonl": train[40:]}, dev={"dev.jsonl": dev + train[:40]})
    assert "on 40 sentences, which also tuned the model; 40 that it learned" in str(
        bench.update("labels", "champion").dev
    )
    candidate, champion = run(bench)
    assert champion.version == candidate and "without the 40 dev sentences" in champion.decision


def test_with_no_dev_set_a_model_that_lost_its_labels_is_refused(bench, starter, evertag):
    before = bench.registry.champion
    (bench.folder / "few.jsonl").write_text("\n".join(map(json.dumps, starter[0][:20])))
    with bench.config() as config:
        config["tracks"]["relics"]["labels"] = {"train": "few.jsonl", "test": "starter/relics/dev.jsonl"}
    check = bench.update("labels", "candidate").checks["gate"]
    assert not check.passed and "labelled mentions, and the champion from" in check.message
    champion = bench.update("champion")
    assert Tagger.load(champion.path).version == before
    assert champion.dev is None and champion.test.low < champion.test.f1 < champion.test.high
    listed = evertag("models", "--project", bench.folder)
    assert "test F1" in listed and check.message in listed
