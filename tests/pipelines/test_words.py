"""Vietnamese, whose words are slow to find and are kept."""

import json

import pandas as pd
import pytest
import yaml

from ner_core import Tagger
from ner_core.stages.engine import Engine
from ner_core.stages.training import Teller
from pipelines.project import CONFIG_NAME, create_project, load_project

BRIEF = {"max_steps": 30, "checks": 1}
DEEPLML = {"training": BRIEF, "vectors": {"size": 8}, "network": {"width": 16, "hidden": 8, "prefix_size": 4}}


@pytest.fixture
def folder(tmp_path):
    """A project with the starter's labels, whose raw text is their sentences in other words."""
    create_project(tmp_path, demo=True)
    rows = map(json.loads, (tmp_path / "starter/news/train.jsonl").read_bytes().splitlines())
    texts = [json.dumps({"id": str(n), "text": f"Hôm qua, {row['text']}"}) for n, row in enumerate(rows)]
    (tmp_path / "texts.jsonl").write_text("\n".join([*texts, '{"id": "short", "text": "Học sinh sinh viên cán bộ."}']))
    (tmp_path / "names.txt").write_text("Cần Thơ\n", "utf-8")
    return tmp_path


def brought_up_to(folder, stage, **track):
    """The track, and what each step that did work said."""
    labels = {split: f"starter/news/{split}.jsonl" for split in ("train", "dev")}
    track |= {"language": "vi", "sources": [{"files": "texts.jsonl"}], "labels": labels, "dictionaries": "names.txt"}
    (folder / CONFIG_NAME).write_text(yaml.safe_dump({"tracks": {"news": track}}))
    plan, said = load_project(folder).plans["news"], []
    engine = Engine(plan, witness=Teller(said.append))
    for step in plan.steps(*plan.leading_to(plan.by_name[stage])):
        engine.update(step)
    return plan, dict(line.split(": ", 1) for line in said)


def test_a_new_entry_has_nothing_segmented_again_and_an_old_champion_keeps_its_own_words(folder):
    plan, _ = brought_up_to(folder, "entities", recipe="deeplml", settings=DEEPLML)
    (folder / "names.txt").write_text("Cần Thơ\nHôm qua, Ông\nquyết định\nbiết đơn\n", "utf-8")
    assert list(brought_up_to(folder, "weak_labels", recipe="deeplml", settings=DEEPLML)[1]) == [
        "dictionary",
        "weak_labels",
    ]

    for file in plan.track.tables("texts").entities.files():
        file.unlink()
    Engine(plan).update(plan.step("entities", "texts"))
    documents = pd.read_parquet(plan.track.paths.documents("texts"))
    tagged = zip(documents.document_id, Tagger.load(plan.track.paths.champion).tag(documents.text), strict=True)
    expected = sorted((id, span.start, span.end, span.label, span.score) for id, one in tagged for span in one.spans)
    rows = pd.read_parquet(plan.track.paths.all_entities, columns=["document_id", "start", "end", "label", "score"])
    found = sorted(rows.itertuples(index=False, name=None))
    assert [row[:4] for row in found] == [row[:4] for row in expected] != []
    assert [row[4] for row in found] == pytest.approx([row[4] for row in expected], abs=2e-4)


def test_train_and_the_graph_give_one_student(folder, evertag):
    settings = {"first_teacher": {"training": BRIEF}, "teacher": {"name": "none"}, "student": BRIEF}
    plan, _ = brought_up_to(folder, "champion", recipe="best", settings=settings)
    files = {"train": "starter/news/train.jsonl", "dev": "starter/news/dev.jsonl", "unlabelled": "texts.jsonl"}
    options = [f"--{name}={folder / file}" for name, file in (files | {"dictionary": "names.txt", "out": "m"}).items()]
    options += [f"--set={name}={json.dumps(value)}" for name, value in settings.items()]
    evertag("train", "--lang=vi", "--recipe=best", *options)
    for name in ("model.json", "network.onnx"):
        assert (folder / "m" / name).read_bytes() == (plan.track.paths.champion / name).read_bytes()
