import json

import pytest

from ner_core import Tagger


@pytest.mark.slow
def test_a_track_with_no_labels_learns_from_its_dictionary_and_fields_until_it_has_some(bench):
    with bench.config() as config:
        track = config["tracks"].pop("relics")
        labels = track.pop("labels")
        config["tracks"]["cold"] = track | {"settings": {"training": {"max_steps": 200, "checks": 1}}}
    assert bench.night() == []
    paths = bench.project.tracks["cold"].paths
    cold = Tagger.load(paths.champion)
    assert cold.card["scores"] is None and "dictionary" not in cold.featurizer.names
    (tagged,) = cold.tag(["这件铜鼎是商代的，现藏于中国国家博物馆。"])
    assert ("CRD", "商代") in {(span.label, span.text) for span in tagged.spans}
    assert cold.labels == ("CRD", "CRN", "MC", "UL")
    assert "This model is unscored" in paths.report.read_text("utf-8")
    first = json.loads((paths.review_queue("collection") / "doccano.jsonl").read_text("utf-8").splitlines()[0])
    assert first["evertag_split"] == "dev"

    few = bench.folder / "few.jsonl"
    few.write_bytes(b"".join((bench.folder / labels["train"]).read_bytes().splitlines(keepends=True)[:10]))
    with bench.config() as config:
        config["tracks"]["cold"]["labels"] = {"train": few.name}
    (refusal,) = bench.night()
    assert "unlikely to beat the champion's weak labels" in refusal.message
    assert Tagger.load(paths.champion).version == cold.version

    with bench.config() as config:
        config["tracks"]["cold"]["labels"] = {"train": labels["train"]}
    assert bench.night() == []
    assert "dictionary" in Tagger.load(paths.champion).featurizer.names

    with bench.config() as config:
        del config["tracks"]["cold"]["labels"]
    (refusal,) = bench.night()
    assert "the champion learned from labels" in refusal.message
    assert "dictionary" in Tagger.load(paths.champion).featurizer.names


def test_train_needs_labels_or_a_dictionary_and_text(evertag, demo, tmp_path):
    starter = demo.folder / "starter/relics"
    command = ["train", "--lang", "zh", "--recipe", "fast", "--set", "training.max_steps=150", "--out", tmp_path / "m"]
    command += ["--dictionary", starter / "catalogue.csv"]
    assert "Give --train" in evertag(*command, fails=True)
    (tmp_path / "other.txt").write_text("今天的天气很好，我们出去走一走。", "utf-8")
    assert "that its entries occur in" in evertag(*command, "--unlabelled", tmp_path / "other.txt", fails=True)
    evertag(*command, "--unlabelled", starter / "train.jsonl")
    assert json.loads(evertag("evaluate", tmp_path / "m", starter / "dev.jsonl", "--json"))["f1"] > 0.3
