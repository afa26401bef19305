import json
from itertools import count

import pytest

from ner_core.errors import EvertagError
from ner_core.review.coverage import as_offered
from ner_core.review.settings import LabelFiles
from ner_core.review.splits import read_splits

NUMBERS = count()


def rows(size, types, **extra):
    spans = [{"start": 2 * place, "end": 2 * place + 2, "label": label} for place, label in enumerate(types)]
    return [{"text": f"商代铜鼎馆藏第{next(NUMBERS):05}号。", "spans": spans, **extra} for _ in range(size)]


@pytest.fixture
def read(tmp_path):
    def splits(settings=None, **by_name):
        for name, own in by_name.items():
            (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, own)))
        return read_splits(LabelFiles.checked(train=tmp_path, **settings or {}), "zh")

    return splits


def gaps(splits):
    return {(gap.source.stem, gap.label): gap.sentences for gap in splits.gaps}


def test_a_file_covers_a_type_unless_its_lack_of_it_is_no_chance(read):
    splits = read(old=rows(200, "A"), few=rows(3, "A"), new=rows(30, "AB"), dull=rows(200, ""))
    assert gaps(splits) == {("old", "B"): 200}
    assert str(splits.gaps[0]).endswith(
        "200 sentences do not cover B, since they never use it, and the other labels' rate would give 200."
    )
    assert {one.file.stem: one.record.uncovered for one in splits.train} == {
        "old": ["B"],
        "few": (),
        "new": (),
        "dull": (),
    }


def test_a_file_of_only_the_new_type_covers_no_other(read):
    assert gaps(read(old=rows(200, "A"), new=rows(30, "B"))) == {("old", "B"): 200, ("new", "A"): 30}


def test_one_stray_mention_uncovers_nothing(read):
    assert not read(old=rows(500, "A"), new=rows(1, "AB")).gaps


def test_a_folder_of_documents_is_judged_as_one(read):
    assert not read(**{f"article{number}": rows(40, "AB" if number else "A") for number in range(12)}).gaps


def test_the_config_overrules_the_guess(read, tmp_path):
    files = {"old": rows(200, "A"), "few": rows(3, "A"), "new": rows(30, "AB")}
    covers = {tmp_path: ["A", "B"], tmp_path / "few.jsonl": "A"}
    assert gaps(read({"covers": covers}, **files)) == {("few", "B"): 3}
    with pytest.raises(EvertagError, match="not among the labels"):
        read({"covers": {tmp_path.with_name("other"): "A"}})


def test_a_task_covers_what_was_offered_and_a_type_that_was_added_in_the_tool_from_its_first_use(read):
    tasks = [
        *rows(2, "A", **as_offered(["A"]), updated="2026-01-01"),
        *rows(1, "AB", **as_offered(["A"]), updated="2026-01-02"),
        *rows(4, "A", **as_offered(["A"]), updated="2026-01-03"),
        *rows(200, "A", **as_offered(["A", "B"]), updated="2026-01-01"),
    ]
    assert gaps(read(export=tasks, new=rows(30, "AB"))) == {("export", "B"): 2}


def test_a_correction_keeps_the_older_labels_of_a_type_that_it_does_not_cover(read):
    (old,) = rows(1, "AB")
    later = {"text": f"商 {old['text'][1:]}", "spans": [{"start": 0, "end": 1, "label": "A"}], "updated": "2026-01-01"}
    (one,) = read(old=[old], later=[later | as_offered(["A"])]).train
    assert [(span.label, span.text) for span in one.record.spans] == [("A", "商"), ("B", "铜鼎")]
    assert not one.record.uncovered
