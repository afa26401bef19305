"""A stage whose output changes must have another version, or users would keep what the old code made.

After raising a `code`, run this file with EVERTAG_RECORD=1 to write `stage_outputs.json` again.
"""

import json
import os
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers
import yaml
from safetensors.numpy import load_file

from ner_core.corpus.record_tables import read_records
from ner_core.stages.engine import Engine
from ner_core.store.files import fingerprint
from pipelines.project import CONFIG_NAME, load_project

RECORD = Path(__file__).with_name("stage_outputs.json")
BRIEF = {"max_steps": 8, "checks": 1}
SMALL = {"network": {"width": 8, "hidden": 8}, "training": BRIEF}
# What a splitter, a cleaner or a filter might treat in another way.
AWKWARD = {
    "zh": "《清明上河图。卷》现藏故宫博物院！”唐代（618—907年）的铜镜……\n"
    "<p>１９７６年，河南省安阳市\u200b出土；東漢銅奔馬。",
    "vi": "Ông Lê V. An (TP. Hồ Chí Minh) nói: “Đi thôi!” Giá 1.250.000 đồng…Hà Nội mưa.\nẢnh: Mai Lan. VOV.VN đưa tin",
}
_VARIES = {"url", "digest"}  # with the port that the sample site had
_GUESSED = {"selected.parquet", "second_opinion.parquet"}  # a faint mention is in these on one processor, not another


def _array_marks(name, array):
    """Floats differ a little from one processor to another, so their size is compared, and not their digest."""
    if array.dtype.kind == "f":
        return {name: float(np.abs(np.nan_to_num(array.astype(np.float64))).sum().round(3))}
    return {name: fingerprint(array.tolist())}


def _file_marks(file):
    if file.name in _GUESSED:
        records = read_records(file)
        spans = [span for record in records for span in record.spans]
        expected = {"mentions": sum(s.score for s in spans), "characters": sum(s.score * len(s.text) for s in spans)}
        return {"rows": float(len(records))} | {name: float(size) for name, size in expected.items()}
    if file.suffix == ".parquet":
        table, marks = pq.read_table(file), {}
        for name in set(table.column_names) - _VARIES:
            if pa.types.is_floating(table[name].type):
                marks |= _array_marks(name, table[name].to_numpy())
            else:
                marks[name] = fingerprint(re.sub(r"\d\.\d+(e-?\d+)?", "", str(table[name].to_pylist())))
        return marks
    if file.suffix == ".safetensors":
        return {key: mark for name, array in load_file(file).items() for key, mark in _array_marks(name, array).items()}
    if file.suffix == ".npy":
        return _array_marks("", np.load(file))
    if file.suffix in (".onnx", ".png") or file.name in ("digests.json", "outcome.json"):
        return {}  # made from what is beside them
    # Without numbers, ids and packed data, and in any order.
    text = re.sub(r"[\w+/=]{200,}|[0-9a-f.-]", "", file.read_text("utf-8"))
    return {"": fingerprint(Counter(text))}


def _marks(results):
    """For the files of one stage: a digest of all that must be equal, and the sizes that must be near."""
    outputs = [path for result in results for path in result.outputs()]
    files = [file for path in outputs for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    marks = [(file.name, *mark) for file in files if file.is_file() for mark in sorted(_file_marks(file).items())]
    sizes = Counter()
    for file, name, size in (mark for mark in marks if isinstance(mark[2], float)):
        sizes[f"{re.sub(r'[-0-9]', '', file)} {name.partition('.')[0]}"] += size
    exact = fingerprint([mark for mark in marks if isinstance(mark[2], str)])
    return {"exact": exact, "sizes": {name: round(size, 2) for name, size in sizes.items()}}


def _made(project, track, wanted):
    plan = project.plans[track]
    engine, made = Engine(plan), {}
    for stage in filter(wanted, plan.stages):
        ways = [(one.code, str(one.settings(plan.track))) for one in plan.leading_to(stage) if wanted(one)]
        version = fingerprint(str(ways).replace(str(project.folder), ""))
        made[f"{track}/{stage.name}"] = {
            "version": version,
            **_marks([engine.update(step) for step in plan.steps(stage)]),
        }
    return made


def _encoder(folder):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(AWKWARD["zh"]))]
    transformers.BertTokenizer({piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return folder.name


def _with_tracks(project, tracks):
    (project.folder / CONFIG_NAME).write_text(yaml.safe_dump({"tracks": tracks}))
    return load_project(project.folder)


def _served(project):
    """All that follows from the stored pages and the released champions."""
    tracks = yaml.safe_load((project.folder / CONFIG_NAME).read_bytes())["tracks"]
    for track in tracks.values():
        file = f"{track['language']}.jsonl"
        (project.folder / file).write_text(json.dumps({"id": "1", "text": AWKWARD[track["language"]]}))
        track["sources"].append({"files": file})
    tracks["relics"] |= {"objects": {"columns": {"dynasty": "CRD", "find_spot": "UL"}}}
    tracks["relics"] |= {"links": {"CRD": "periods", "UL": "places"}}
    tracks["news"] |= {"links": {"PER": "people", "ORG": "organisations"}}
    project = _with_tracks(project, tracks)
    return {k: v for name in tracks for k, v in _made(project, name, lambda stage: stage.phase != "learn").items()}


def _learned(project):
    def track(language, starter, recipe, settings):
        sources, labels = {"files": f"starter/{starter}/dev.jsonl"}, {"train": f"starter/{starter}/train.jsonl"}
        return {"language": language, "recipe": recipe, "settings": settings, "sources": sources, "labels": labels}

    rounds = {"self_training": {"rounds": 1, "steps": 4, "mention_threshold": 0}, "elmo": BRIEF | {"size": 8}}
    student = {"first_teacher": {"recipe": "scrner", **SMALL, **rounds}, "student": BRIEF, "teacher": {"name": "none"}}
    tuned = {"teacher": {"name": _encoder(project.folder / "encoder"), **BRIEF}}
    tracks = {
        "taught": track("zh", "relics", "best", student),
        "mined": track("vi", "news", "deeplml", SMALL | {"vectors": {"size": 8}}),
        "tuned": track("zh", "relics", "best", tuned),
        "cold": track("zh", "relics", "fast", {}) | {"labels": None, "dictionaries": "starter/relics/catalogue.csv"},
    }
    project, made = _with_tracks(project, tracks), {}
    for name, last in {"taught": "candidate", "mined": "candidate", "tuned": "teacher", "cold": "weak_labels"}.items():
        plan = project.plans[name]
        made |= _made(project, name, plan.leading_to(plan.by_name[last]).__contains__)
    return made


@pytest.mark.parametrize("part", [_served, pytest.param(_learned, marks=pytest.mark.slow)])
def test_no_output_changes_under_the_same_version(unpacked, part):
    made, recorded = part(unpacked()), json.loads(RECORD.read_bytes())
    same = {name: now for name, now in made.items() if recorded.get(name, {}).get("version") == now["version"]}
    changed = [
        name
        for name, now in same.items()
        if now["exact"] != recorded[name]["exact"] or now["sizes"] != pytest.approx(recorded[name]["sizes"], 0.01, 0.02)
    ]
    assert not changed, "Raise the `code` of the first of these stages."
    if os.environ.get("EVERTAG_RECORD"):
        lines = (f"{json.dumps(name)}: {json.dumps(marks)}" for name, marks in (recorded | made).items())
        RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        assert same.keys() == made.keys(), "A version has changed. Run this file with EVERTAG_RECORD=1."
