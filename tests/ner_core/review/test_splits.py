import json
import os

import pytest

from ner_core.errors import EvertagError
from ner_core.review.splits import read_splits
from ner_core.stages.audit import audit
from ner_core.stages.config import LabelFiles, TrackConfig
from ner_core.stages.track import Track
from ner_core.store.paths import TrackPaths

BRONZE, JADE, MIRROR = "商代铜鼎。", "汉代玉璧。", "唐代铜镜。"


def plain(text, label="CRD", **span):
    return {"text": text, "spans": [{"start": 0, "end": 2, "label": label, **span}]}


def task(text, label, day, split="train", skipped=False):
    """As Label Studio exports one."""
    result = [{"value": {"start": 0, "end": 2, "text": text[:2], "labels": [label]}}]
    annotation = {"result": result, "was_cancelled": skipped, "updated_at": f"2026-03-{day:02}T08:00:00.000000Z"}
    return {"id": 1, "data": {"text": text, "evertag_split": split}, "annotations": [annotation]}


def doccano(text, *spans, **more):
    return {"id": 1, "text": text, "label": list(spans), "Comments": [], "evertag_split": "train", **more}


@pytest.fixture
def files(tmp_path):
    def write(**by_name):
        for split in ("train", "dev"):
            (tmp_path / split).mkdir(exist_ok=True)
        for name, rows in by_name.items():
            (tmp_path / f"{name.replace('_', '/')}.json").write_text("\n".join(map(json.dumps, rows)))
        return LabelFiles(train=tmp_path / "train", dev=tmp_path / "dev")

    return write


def labels_of(sentences):
    return [(one.record.text, *(span.label for span in one.record.spans)) for one in sentences]


def test_the_newest_correction_wins_whatever_the_files_are_called(files):
    given = files(train_a=[task(BRONZE, "NEW", 9)], train_b=[task(BRONZE, "OLD", 2)], train_c=[plain(BRONZE)])
    splits = read_splits(given, "zh")
    assert (labels_of(splits.train), splits.corrected) == ([(BRONZE, "NEW")], 2)


def test_doccanos_exports_are_as_new_as_their_files(files, tmp_path):
    given = files(train_a=[doccano(BRONZE, [0, 2, "NEW"])], train_b=[doccano(BRONZE, [0, 2, "OLD"])])
    os.utime(tmp_path / "train/b.json", (1e9, 1e9))
    assert labels_of(read_splits(given, "zh").train) == [(BRONZE, "NEW")]


def test_neither_a_correction_nor_the_wrong_folder_moves_a_sentence(files):
    given = files(
        dev_own=[plain(BRONZE)],
        train_export=[task(BRONZE, "NEW", 1), task(JADE, "CRD", 1, "dev")],
        dev_export=[task(MIRROR, "CRD", 1)],
    )
    splits = read_splits(given, "zh")
    assert labels_of(splits.dev) == [(BRONZE, "NEW"), (JADE, "CRD")]
    assert labels_of(splits.train) == [(MIRROR, "CRD")]


def test_a_skipped_task_is_no_label_and_removes_none(files):
    skipped = [task(text, "GUESS", 9, skipped=True) for text in (BRONZE, JADE)]
    splits = read_splits(files(train_a=[plain(BRONZE)], train_b=skipped), "zh")
    assert (labels_of(splits.train), splits.skipped, len(splits.settled)) == ([(BRONZE, "CRD")], 2, 2)


def test_an_empty_doccano_task_is_a_label_only_if_someone_made_it_so(files):
    rows = [doccano(BRONZE), doccano(JADE, no_entities=True), doccano(MIRROR, [0, 1, "NO_ENTITY"])]
    assert labels_of(read_splits(files(train_a=rows), "zh").train) == [(JADE,), (MIRROR,)]


def test_the_queues_own_guesses_are_refused(files):
    with pytest.raises(EvertagError, match="nobody has checked"):
        read_splits(files(train_a=[{"text": BRONZE, "label": [[0, 2, "CRD"]], "evertag_split": "train"}]), "zh")


def test_train_and_dev_share_one_spelling_of_a_type(files):
    splits = read_splits(files(train_a=[plain(BRONZE), plain(JADE)], dev_a=[plain(MIRROR, "crd")]), "zh")
    assert labels_of(splits.dev) == [(MIRROR, "CRD")]


def problems(labels, tmp_path, **config):
    config = TrackConfig.checked(language="zh", recipe="fast", labels=labels, **config)
    return [f"{level}: {message}" for level, message in audit(Track(config, TrackPaths(tmp_path / "data", "t")))]


def test_check_passes_sound_labels_and_names_each_planted_fault(files, tmp_path):
    train, dev = ([plain(f"商代铜鼎{n}号。") for n in numbers] for numbers in (range(20), range(20, 30)))
    assert problems(files(train_a=train, dev_a=dev), tmp_path) == []

    faulty = files(train_b=[plain(train[0]["text"], "CDR"), dev[0]], train_tagged=[plain(JADE, score=0.9)])
    found = "\n".join(problems(faulty, tmp_path, dictionaries="gone.csv", objects={"columns": {"era": "ERA"}}))
    for expected in (
        f"error: {tmp_path}/train/tagged.json holds 1 spans with a score",
        f"[CDR 商代] in {tmp_path}/train/b.json",
        "商代: CRD 31, CDR 1",
        "The type CDR is rare: 1 mentions in train and 0 in dev",
        f"not learned from: 1.\n  {tmp_path}/train/b.json: 商代铜鼎20号。",
        "gone.csv does not exist",
        "error: objects.columns.era: Unknown type 'ERA'",
    ):
        assert expected in found
    assert not (tmp_path / "data").exists()
