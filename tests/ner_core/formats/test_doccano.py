"""Exports as doccano 1.8.4 writes them. tests/system/test_doccano.py checks the same against doccano itself."""

import json
from zipfile import ZipFile

import pytest

from ner_core.corpus.records import Record, Span
from ner_core.errors import EvertagError
from ner_core.formats.doccano import write_doccano
from ner_core.formats.labels import read_labels

TEXTS = ["商代铜鼎。", "汉代玉璧。", "唐代𠮷字镜。", "今日闭馆。"]
GUESS, MENDED = [[0, 2, "CRD"]], [[0, 1, "CRD"]]
TASKS = [
    *(Record(text, [Span(0, 2, "CRD", text[:2], 0.6)], {"evertag_split": "train"}) for text in TEXTS[:3]),
    Record(TEXTS[3], [], {"evertag_split": "dev"}),
]
QUEUE = [json.loads(line) for line in write_doccano(TASKS)]


def lines(labels):
    """`labels` has the spans of each exported task, by its number."""
    rows = [QUEUE[n] | {"id": n + 1, "label": spans, "Comments": [], "other": None} for n, spans in labels.items()]
    return "\n".join(map(json.dumps, rows)) + "\n"


def read(path):
    return {TEXTS.index(record.text): [span.text for span in record.spans] for record in read_labels(path, "zh")}


@pytest.fixture
def exported(tmp_path):
    def export(**by_user):
        with ZipFile(tmp_path / "export.zip", "w") as archive:
            for user, labels in by_user.items():
                archive.writestr(f"{user}.jsonl", lines(labels))
        return read(tmp_path / "export.zip")

    return export


def test_every_written_row_has_every_key_and_none_that_doccano_would_misread():
    odd = Record("a\r\n故宫", [Span(3, 5, "MC", "故宫")], {"page": 3, "note": None, "data": "x", "filename": 1})
    rows = [json.loads(line) for line in write_doccano([*TASKS, odd])]
    assert len({tuple(row) for row in rows}) == 1
    assert not {"note", "data", "filename"} & set(rows[0])
    assert (rows[-1]["text"], rows[-1]["label"], rows[-1]["page"]) == ("a \n故宫", [[3, 5, "MC"]], 3)


def test_in_a_shared_project_a_removed_guess_means_no_entity(exported, tmp_path):
    labels = {0: GUESS, 1: [], 2: [[2, 6, "CRN"]], 3: []}
    (tmp_path / "all.jsonl").write_text(lines(labels))
    assert exported(all=labels) == read(tmp_path / "all.jsonl") == {0: ["商代"], 1: [], 2: ["𠮷字镜"]}


def test_a_user_who_saw_no_guesses_has_not_removed_them(exported, tmp_path):
    binh = {0: [], 1: MENDED, 2: [], 3: [[0, 1, "NO_ENTITY"]]}
    assert exported(admin={0: GUESS}, binh=binh, idle={}) == {0: ["商代"], 1: ["汉"], 3: []}
    (tmp_path / "binh.jsonl").write_text(lines(binh))
    assert read(tmp_path / "binh.jsonl") == {1: ["汉"], 3: []}


def test_an_export_of_everything_gives_only_what_someone_did(exported):
    admin, binh = {0: GUESS, 1: GUESS, 2: GUESS, 3: []}, {0: [], 1: GUESS, 2: MENDED, 3: []}
    assert exported(admin=admin, binh=binh) == {1: ["汉代"], 2: ["唐"]}


@pytest.mark.parametrize("is_unpacked", [False, True])
@pytest.mark.parametrize(
    ("listed", "corrected", "taken"),
    [(range(30), [], []), (range(30), [2, 5], range(6)), (range(30), [1, 20], [0, 1, 20]), (range(9), [], range(9))],
    ids=["nothing done", "the top done", "one far down", "only the approved"],
)
def test_a_guess_is_a_label_only_if_the_export_shows_that_it_was_read(tmp_path, listed, corrected, taken, is_unpacked):
    queue = list(write_doccano([Record(f"商代铜鼎{number}", [Span(0, 2, "CRD", "商代", 0.6)]) for number in range(30)]))
    rows = [
        json.loads(queue[n]) | {"id": n, "label": MENDED if n in corrected else GUESS, "Comments": []} for n in listed
    ]
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "all.jsonl", "all.jsonl")
    records = read_labels(tmp_path / ("all.jsonl" if is_unpacked else "a.zip"), "zh", accounts=(accounts := []))
    assert [int(record.text[4:]) for record in records] == list(taken)
    assert sum(tally.count for tally in accounts[0].losses.values()) == len(listed) - len(taken)


def test_most_users_decide_and_then_a_correction(exported):
    assert exported(an={0: GUESS, 1: MENDED}, binh={0: MENDED}, zoe={0: GUESS, 1: GUESS}) == {0: ["商代"], 1: ["汉"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.conll", "商 B-CRD\n", "Unpack it"),
        ("train.jsonl", '{"text": "商", "spans": []}', "Unpack it"),
        ("admin.jsonl", lines({0: GUESS}) + "{oops}", r"a\.zip.admin\.jsonl, line 2"),
    ],
)
def test_another_zip_or_a_cut_one_is_refused(tmp_path, name, content, message):
    path = tmp_path / "a.zip"
    with ZipFile(path, "w") as archive:
        archive.writestr(name, content)
    with pytest.raises(EvertagError, match=message):
        read(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(EvertagError, match="cannot be unpacked"):
        read(path)
