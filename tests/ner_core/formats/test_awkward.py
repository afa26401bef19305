"""The shared files in forms that trip other toolkits."""

import pytest

from ner_core.errors import EvertagError
from ner_core.formats.catalogue import read_entries
from ner_core.formats.document_rows import Columns
from ner_core.formats.documents import read_documents
from ner_core.formats.labels import read_labels

MUSEUM = [[("MC", "云川博物馆")]]
LABELS = {
    **dict.fromkeys(["brat", "spacy.json", "inclusive-end.json", "quoted-mention.jsonl"], MUSEUM),
    **dict.fromkeys(["rejected.jsonl", "doccano-crlf.jsonl"], MUSEUM),
    **{name: [[("LOC", "Chợ Mây")]] for name in ["words-tags.jsonl", "sentence-marks.txt"]},
    "iob1.txt": [[("ORG", "Acme"), ("PER", "Jane Doe")]],
    "columns.csv": [[("MC", "云川")]],
    "integer-ids.jsonl": [*MUSEUM, [], []],
    "char-position.conll": [[("MC", "云川馆")]],
    "type-changes.conll": [[("PER.NAM", "云川"), ("PER.NOM", "老师")]],
}
REFUSALS = {
    "spaced-words.conll": "columns by tabs",
    "sentence-as-token.conll": "whole sentences",
    "text-is-a-path.json": "in place of its text",
    "word-slash-tag.txt": "Labels are read from",
}
ENTRIES = {
    "jieba-mixed.txt": "云川博物馆 青溪县 白石镇",
    "magazines.csv": "读者 知音 时代 财经",
    "name-type-time.csv": "云纹铜鼎 青釉小碗 商 北宋",
    "other-header.csv": "云纹铜鼎 商 云川博物馆",
    "cover-sheet.xlsx": "云纹铜鼎 商",
    "era-path.csv": "云纹铜鼎 青釉小碗 周 西周 元",
}


def test_labels(shared_data):
    folder = shared_data / "awkward" / "labels"
    for name, right in LABELS.items():
        records = read_labels(folder / name, "vi" if right[0][0][0] == "LOC" else "zh")
        assert [[(span.label, span.text) for span in record.spans] for record in records] == right, name
    for name, message in REFUSALS.items():
        with pytest.raises(EvertagError, match=message):
            read_labels(folder / name, "zh")


def test_dictionaries(shared_data):
    folder = shared_data / "awkward" / "dictionaries"
    for name, right in ENTRIES.items():
        assert [entry.text for entry in read_entries(folder / name, "zh")] == right.split(), name
    assert list(read_entries(folder / "poets.csv", "zh", "person")) == [("李白", "person"), ("苏轼", "person")]


def test_tables(shared_data):
    def read(name, **columns):
        return list(read_documents(shared_data / "awkward" / "tables" / name, "zh", Columns(**columns), None, accounts))

    accounts = []
    assert len(read("row-like-header.csv")) == 4
    assert len(read("same-text.csv", title="名称", text="简介")) == 3
    merged = read("merged-cells.xlsx", fields={"era": "年代"})
    assert [(one.id, one.fields["era"]) for one in merged] == [("0007", "商"), ("0008", "商")]
    assert [one.id for one in read("ragged.csv")] == ["1", "3"]
    assert "line 3" in accounts[-1].bad_rows[0]
