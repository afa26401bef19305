import json
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

from ner_core import Tagger

TEXTS = ["这件商代铜鼎现藏于中国国家博物馆。", "", "唐代银盒出土于陕西省西安市。" * 7000]
# evertag and its heavy libraries are out of reach, as where only the wheel is installed.
SCRIPT = """
import json, sys
sys.modules.update(dict.fromkeys("ner_core pipelines torch pyarrow pandas pydantic orjson opencc".split()))
import relic_tagger
print(json.dumps([record.to_json() for record in relic_tagger.load(threads=2).tag(json.load(sys.stdin))]))
"""


def test_an_installed_wheel_gives_the_models_answers_and_has_a_card(demo, evertag, tmp_path):
    model = demo.relics.paths.champion
    wheel = Path(evertag("package", model, "--name", "relic_tagger", "--out", tmp_path / "dist").strip())
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", "--target", tmp_path / "site", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    ended = subprocess.run(
        [sys.executable, "-c", SCRIPT], input=json.dumps(TEXTS), cwd=tmp_path / "site", capture_output=True, text=True
    )
    assert ended.stderr == ""
    assert json.loads(ended.stdout) == [record.to_json() for record in Tagger.load(model).tag(TEXTS)]

    with zipfile.ZipFile(wheel) as archive:
        (about,) = (message_from_bytes(archive.read(name)) for name in archive.namelist() if name.endswith("METADATA"))
        code = "".join(archive.read(name).decode() for name in archive.namelist() if name.endswith(".py"))
    assert "import ner_core" not in code and "from ner_core" not in code
    assert [line.partition(">")[0] for line in about.get_all("Requires-Dist")] == [
        "loky",
        "numpy",
        "onnxruntime",
        "safetensors",
    ]
    card = about.get_payload()
    assert f"| {100 * Tagger.load(model).card['scores']['f1']:.1f} |" in card and "entries travel with it" in card


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--name relic-tagger", "cannot name a package"),
        ("--name class", "cannot name a package"),
        ("--name numpy", "Choose another"),
        ("--name tagger --release ../1", "not a release number"),
        ("--name tagger --careful", "has no transformer"),
    ],
)
def test_a_wheel_that_would_not_work_is_refused(demo, evertag, tmp_path, options, message):
    assert message in evertag("package", demo.relics.paths.champion, "--out", tmp_path, *options.split(), fails=True)
    assert not list(tmp_path.iterdir())
