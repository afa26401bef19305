import json
import os
from zipfile import ZipFile, ZipInfo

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


@pytest.mark.parametrize("names", [("admin", "admin (1)"), ("export-9", "export-10"), ("2026-03-31", "2026-04-01")])
def test_unpacked_doccano_exports_go_by_their_names_and_not_their_times(files, tmp_path, names):
    old, new = names
    given = files(
        **{f"train_{old}": [doccano(BRONZE, [0, 2, "OLD"])], f"train_{new}": [doccano(BRONZE, [0, 2, "NEW"])]}
    )
    os.utime(tmp_path / f"train/{new}.json", (1e9, 1e9))
    splits = read_splits(given, "zh")
    assert labels_of(splits.train) == [(BRONZE, "NEW")]
    assert [(held.file.stem, other.file.stem) for held, other in splits.unordered] == [(new, old)]


def test_a_doccano_zip_is_as_new_as_it_says_inside(files, tmp_path):
    given = files(train_studio=[task(BRONZE, "OLD", 5), task(JADE, "NEW", 12)])
    for name, day, label in [("a", 9, "NEW"), ("b", 2, "OLD")]:
        with ZipFile(tmp_path / f"train/{name}.zip", "w") as archive:
            rows = [doccano(BRONZE, [0, 2, label]), doccano(JADE, [0, 2, "OLD"])]
            archive.writestr(ZipInfo("all.jsonl", (2026, 3, day, 8, 0, 0)), "\n".join(map(json.dumps, rows)))
    splits = read_splits(given, "zh")
    assert (labels_of(splits.train), splits.unordered) == ([(BRONZE, "NEW"), (JADE, "NEW")], [])


def test_one_users_correction_outranks_the_guess_in_anothers_file(files):
    guess = {"evertag_guess": [[0, 2, "GUESS"]]}
    given = files(
        train_an=[doccano(BRONZE, [0, 2, "NEW"], **guess)], train_zoe=[doccano(BRONZE, [0, 2, "GUESS"], **guess)]
    )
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
    assert (labels_of(splits.train), len(splits.skipped), len(splits.settled)) == ([(BRONZE, "CRD")], 2, 2)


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


NAMES = ["商代", "西周", "东汉", "北魏", "唐代", "南宋"]
AGREED = [plain(f"{name}铜鼎{number}号。") for name in NAMES for number in range(5)] + [plain("玉璧。", "CRN")]


@pytest.mark.parametrize(
    ("change", "is_disputed"),
    [({"label": "CRN"}, True), ({"start": 1}, True), (None, True), ({}, False), ({"label": "NEW"}, False)],
    ids=["other type", "slipped offsets", "nothing marked", "the same", "a new type"],
)
def test_a_batch_that_contradicts_the_rest_is_named_and_not_learned(files, tmp_path, change, is_disputed):
    batch = [plain(f"{name}瓷碗。", **(change or {})) | ({"spans": []} if change is None else {}) for name in NAMES]
    labels = files(train_first=AGREED, train_batch=batch)
    splits = read_splits(labels, "zh")
    assert len(splits.train) == len(AGREED) + len(batch) * (not is_disputed)
    assert ["batch.json: 6 sentences" in str(one) and "商代 is" in str(one) for one in splits.disputed] == [
        True
    ] * is_disputed
    trusting = LabelFiles(train=labels.train, trusted=tmp_path / "train/batch.json")
    assert len(read_splits(trusting, "zh").train) == len(AGREED) + len(batch)


def test_new_names_are_judged_by_their_endings(files):
    batch = [plain(f"前{name[1]}瓷碗。", "CRN") for name in NAMES]
    (dispute,) = read_splits(files(train_first=AGREED, train_batch=batch), "zh").disputed
    assert "…代 is CRN, not CRD" in dispute.contradictions


def test_a_few_corrected_names_or_a_large_batch_are_learned(files):
    for batch in (
        [plain(f"{name}瓷碗。", "CRN") for name in NAMES[:4]],
        [plain(f"{name}碗{n}。", "CRN") for name in NAMES for n in "12"],
    ):
        assert not read_splits(files(train_first=AGREED, train_batch=batch), "zh").disputed
