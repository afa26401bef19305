import json
import os
import subprocess
import sys

import pytest

from ner_core import Tagger
from ner_core.stages import training
from pipelines.commands.training_options import parse_overrides

SENTENCE = "这件商代铜鼎现藏于中国国家博物馆。"


def test_tag_prints_utf8_in_any_locale_and_imports_nothing_heavy(demo):
    code = """
import atexit, sys
from pipelines.cli import main
heavy = {"torch", "dagster", "pandas", "pyarrow", "pydantic", "bs4", "rich"}
atexit.register(lambda: print(sorted(heavy & set(sys.modules))))
main()
"""
    model, locale = demo.relics.paths.champion, {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    given = json.dumps({"id": "007", "text": SENTENCE}).encode()
    printed = subprocess.check_output(
        [sys.executable, "-c", code, "tag", model, "-"], input=given, env=os.environ | locale
    )
    line, imported = printed.decode().splitlines()
    assert json.loads(line) == {"id": "007", **Tagger.load(model).tag([SENTENCE])[0].to_json()}
    assert json.loads(line)["spans"] and imported == "[]"


def test_tag_leaves_its_output_alone_when_the_input_is_bad(demo, evertag, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "鼎"}\n{"text": \n', "utf-8")
    (out := tmp_path / "out.jsonl").write_text("earlier")
    assert "line 2" in evertag("tag", demo.relics.paths.champion, tmp_path / "in.jsonl", "--out", out, fails=True)
    assert out.read_text() == "earlier"


@pytest.mark.parametrize("out", ["texts/gold.jsonl", "link.jsonl", "texts/new.jsonl"])
def test_tag_writes_over_nothing_that_it_reads(demo, evertag, tmp_path, out):
    (tmp_path / "texts").mkdir()
    (gold := tmp_path / "texts/gold.jsonl").write_text('{"text": "a"}')
    (tmp_path / "link.jsonl").symlink_to(gold)
    source = gold.parent if "new" in out else gold
    message = evertag("tag", demo.relics.paths.champion, source, "--out", tmp_path / out, fails=True)
    assert "part of what this command reads" in message and gold.read_text() == '{"text": "a"}'


def test_evaluate_agrees_with_the_gate(demo, evertag):
    scores = json.loads(evertag("evaluate", demo.relics.paths.champion, demo.relics.config.labels.dev[0], "--json"))
    assert scores["f1"] == demo.latest("champion")["dev_f1"] > 0


def test_train_resumes_and_gives_the_model_that_the_graph_does(demo, evertag, tmp_path, monkeypatch):
    config, out = demo.relics.config, tmp_path / "model"
    command = ["train", "--lang", "zh", "--recipe", "fast", "--out", out, "--dictionary", config.dictionaries[0].file]
    command += ["--train", config.labels.train[0], "--dev", config.labels.dev[0]]
    command += [f"--set=training.{key}={value}" for key, value in config.settings["training"].items()]
    trained, said = training.trained, []

    def stop_once(plan, progress):
        model = trained(plan, said.append)
        if not interrupted:
            interrupted.append(len(said))
            raise KeyboardInterrupt
        return model

    interrupted = []
    monkeypatch.setattr(training, "trained", stop_once)
    evertag(*command, fails=True)
    assert not out.exists()
    evertag(*command)
    assert interrupted == [len(said)] and list(tmp_path.iterdir()) == [out]
    assert Tagger.load(out).version == demo.registry.champion
    assert "already exists" in evertag(*command, fails=True)


def test_train_leaves_nothing_behind_bad_labels(evertag, tmp_path):
    (labels := tmp_path / "train.jsonl").write_text('{"text": "a", "spans": [{"start": 3, "end": 9, "label": "X"}]}')
    message = evertag("train", "--lang=vi", "--recipe=fast", "--train", labels, "--out", tmp_path / "m", fails=True)
    assert "train.jsonl, line 1" in message and list(tmp_path.iterdir()) == [labels]


def test_overrides_nest_and_keep_their_types():
    assert parse_overrides(["a.b=60", "a.c=[x, y]", "d=a=b"]) == {"a": {"b": 60, "c": ["x", "y"]}, "d": "a=b"}


def test_convert_prints_records(evertag, tmp_path):
    (tmp_path / "a.txt").write_text("商 S-CRD\n铜 B-CRN\n鼎 E-CRN\n", "utf-8")
    spans = json.loads(evertag("convert", tmp_path / "a.txt", "--lang", "zh"))["spans"]
    assert [(span["label"], span["text"]) for span in spans] == [("CRD", "商"), ("CRN", "铜鼎")]


def test_extract_prints_one_line(evertag, tmp_path):
    (tmp_path / "a.html").write_text(
        '<h1 class="title-page">Tin</h1><div class="singular-content"><p>Hà Nội</p></div>', "utf-8"
    )
    printed = evertag("extract", "--site", "dantri", tmp_path / "a.html")
    assert printed == '{"title": "Tin", "text": "Hà Nội", "fields": {}}\n'


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --track relic", "Did you mean 'relics'"),
        ("run --domains thoi-su,the-tao", "Did you mean 'the-thao'"),
        ("run --since 2026-02-01 --until 2026-01-01", "is after"),
        ("promote nothing", "no model 'nothing'"),
        ("promote champion", "--track"),
        ("train --lang zh --recipe fast --train a --out b --set training", "not a setting"),
        ("train --lang zh --recipe fast --train a --out b --set training.max_step=1", "training.max_steps"),
        ("train --lang zh --recipe fast --train a --out b", "a does not exist"),
        ("extract --site dantri a.html", "a.html: No such file"),
    ],
)
def test_a_mistake_gets_a_message(demo, evertag, monkeypatch, arguments, message):
    monkeypatch.chdir(demo.folder)
    assert message in evertag(*arguments.split(), fails=True)
