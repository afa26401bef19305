import json

import pytest

from pipelines.cli import main


def run(tmp_path, monkeypatch, labels):
    for domain, (names, label) in labels.items():
        rows = [
            {"text": f"Gặp {name} hôm nay", "spans": [{"start": 4, "end": 4 + len(name), "label": label}]}
            for name in names
        ]
        (tmp_path / "labels" / domain).mkdir(parents=True)
        (tmp_path / "labels" / domain / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as exit_:
        main(["cross-domain", "--lang=vi", "--recipe=fast", "--train=labels", "--set=training.max_steps=30", "--json"])
    assert [path.name for path in tmp_path.iterdir()] == ["labels"]
    return exit_.value.code


def test_a_domain_is_scored_by_a_model_that_never_saw_its_labels(tmp_path, monkeypatch, capsys):
    labels = {"Law": (["An", "Ba", "Chi"], "PER"), "sport": (["Hà", "Lan", "Mai"], "PER"), "trade": (["Vina"], "ORG")}
    assert run(tmp_path, monkeypatch, labels) == 0
    printed = json.loads(capsys.readouterr().out)
    assert {domain: one["f1"] for domain, one in printed["domains"].items()} == {"law": 1, "sport": 1, "trade": 0}
    assert printed["mean_f1"] == pytest.approx(2 / 3)


def test_one_domain_is_refused(tmp_path, monkeypatch):
    assert "two domains or more" in run(tmp_path, monkeypatch, {"law": (["An"], "PER")})
