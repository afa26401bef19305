import json
import tempfile
from pathlib import Path
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.corpus.records import Record, Span
from ner_core.errors import EvertagError
from ner_core.formats.labels import OUTPUT_FORMATS, read_labels, write_labels


def mentions(records):
    assert all(record.text[span.start : span.end] == span.text for record in records for span in record.spans)
    return [[(span.label, span.text) for span in record.spans] for record in records]


def span(start, end, label, **others):
    return {"start": start, "end": end, "label": label, **others}


def region(start, end, label, text):
    value = {"start": start, "end": end, "text": text, "labels": [label]}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}


TEXT = "商铜方鼎藏于故宫"
RIGHT = [[("CRD", "商"), ("CRN", "铜方鼎"), ("MC", "故宫")]]
SPANS = [span(0, 1, "CRD"), span(1, 4, "CRN"), span(6, 8, "MC")]
REGIONS = [region(0, 1, "CRD", "商"), region(1, 4, "CRN", "铜方鼎"), region(6, 8, "MC", "故宫")]
BMES = "商 S-CRD\n铜 B-CRN\n方 M-CRN\n鼎 E-CRN\n藏 O\n于 O\n故 B-MC\n宫 E-MC"
CELL = json.dumps([item["value"] for item in REGIONS], ensure_ascii=False).replace('"', '""')
SAVINGS = {
    "own.jsonl": [{"text": TEXT, "spans": SPANS}],
    "unordered.txt": [{"Text": TEXT, "Spans": SPANS[::-1] + SPANS[:1], "label": "a category"}],
    "array.json": json.dumps([{"text": TEXT, "spans": SPANS}], indent=2),
    "doccano.jsonl": [{"id": 1, "text": TEXT, "label": [[0, 1, "CRD"], [1, 4, "CRN"], [6, 8, "MC"]], "Comments": []}],
    "relations.jsonl": [
        {
            "id": 1,
            "data": TEXT,
            "entities": [{"start_offset": s["start"], "end_offset": s["end"], "label": s["label"]} for s in SPANS],
        }
    ],
    "cluener.json": [
        {"text": TEXT, "label": {"MC": {"故宫": [[6, 7]]}, "CRD": {"商": [[0, 0]]}, "CRN": {"铜方鼎": [[1, 3]]}}}
    ],
    "studio.json": json.dumps([{"id": 1, "data": {"ner": TEXT}, "annotations": [{"result": REGIONS}]}]),
    "min.json": json.dumps([{"text": TEXT, "id": 1, "tags": [r["value"] for r in REGIONS], "annotation_id": 3}]),
    "studio.csv": f'annotation_id,id,label,text\n3,1,"{CELL}",{TEXT}\n,2,,没有标注\n',
    "bmes.txt": BMES + "\n\n\n",
    "bioes.tsv": BMES.replace(" ", "\t").replace("M-", "I-"),
    "bio.conll": "-DOCSTART- -X- O\n\n"
    + BMES.replace(" ", " -X- _ ").replace("M-", "I-").replace("E-", "I-").replace("S-", "B-"),
    "words.bio": "# sent_id = 1\n商 B-CRD\n铜 B-CRN\n方鼎 I-CRN\n藏于 O\n故宫 B-MC\n",
    "inline.txt": '<ENAMEX TYPE="CRD">商</ENAMEX><enamex type=CRN>铜方鼎</enamex>藏于'
    '<ENAMEX TYPE="MC">故宫</ENAMEX>\n\n',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("name", SAVINGS)
def test_every_format_gives_the_same_record(save, name, encoding):
    records = read_labels(save(name, SAVINGS[name], encoding), "zh")
    assert [record.text for record in records] == [TEXT]
    assert mentions(records) == RIGHT


def test_vietnamese_words_and_vlsp_2016_columns(save):
    joined = "Ông O\nLê_Văn_An B-PER\nở O\nSở B-ORG\nHà_Nội I-ORG\n"
    five = "Ông\tN\tB-NP\tO\tO\nLê Văn An\tNp\tI-NP\tB-PER\tO\nở\tE\tB-PP\tO\tO\nSở\tN\tB-NP\tB-ORG\tO\n"
    for content in joined, five + "Hà Nội\tNp\tI-NP\tI-ORG\tB-LOC\n":
        [record] = read_labels(save("a.txt", content), "vi")
        assert record.text == "Ông Lê Văn An ở Sở Hà Nội"
        assert mentions([record]) == [[("PER", "Lê Văn An"), ("ORG", "Sở Hà Nội")]]


def test_a_sentence_break_inside_an_entity_is_mended(save):
    assert mentions(read_labels(save("a.bmes", "圣 B-LOC\n。 M-LOC\n\n彼 M-LOC\n得 E-LOC\n"), "zh")) == [
        [("LOC", "圣。彼得")]
    ]


def test_enamex_folder(save, tmp_path):
    nested = '<ENAMEX TYPE="ORGANIZATION">Sở <ENAMEX TYPE="LOCATION">Huế</ENAMEX></ENAMEX> R&D < 5 &amp;\r\n \r\n'
    save("set/Kinh te/1.txt", "\ufeff" + nested)
    save("set/The thao/a/2.txt", "Đội thắng\n")
    save("set/README.md", "notes")
    save("set/.DS_Store", b"\0\0\0\1")
    records = read_labels(tmp_path / "set", "vi")
    assert [(r.text, r.extra["domain"]) for r in records] == [
        ("Sở Huế R&D < 5 &amp;", "Kinh te"),
        ("Đội thắng", "The thao"),
    ]
    assert mentions(records) == [[("ORG", "Sở Huế")], []]


def test_label_studio_takes_the_newest_annotation_and_no_unlabelled_task(save):
    new = {"result": REGIONS, "created_at": "2024-01-01T00:00:00Z", "updated_at": "2024-03-01T02:00:00Z"}
    old = {"result": REGIONS[:1], "updated_at": "2024-03-01T08:00:00+07:00"}
    skipped = {"result": [], "was_cancelled": True, "updated_at": "2025-01-01T00:00:00Z"}
    tasks = [
        {"data": {"text": TEXT, "doc": "a"}, "annotations": [new, old, skipped]},
        {"data": {"text": "跳过"}, "annotations": [skipped]},
        {"data": {"text": TEXT}, "annotations": [], "predictions": [{"result": REGIONS}]},
        {"data": {"text": "没有实体"}, "annotations": [{"result": []}]},
    ]
    records = read_labels(save("a.json", json.dumps(tasks)), "zh")
    assert mentions(records) == [*RIGHT, []]
    assert records[0].extra == {"doc": "a", "updated": "2024-03-01T02:00:00.000000+00:00"}

    flat = [
        {
            "id": 1,
            "text": TEXT,
            "annotation_id": n,
            "label": [r["value"] for r in a["result"]],
            "updated_at": a["updated_at"],
        }
        for n, a in enumerate([new, old], 1)
    ]
    flat.append({"id": 2, "text": "没有标注", "annotation_id": None})
    assert mentions(read_labels(save("b.json", json.dumps(flat)), "zh")) == RIGHT


def test_an_untouched_doccano_text_is_no_label(save):
    rows = [{"id": 1, "text": "没人看过", "label": [], "Comments": []}, {"text": "没有实体", "spans": []}]
    [record] = read_labels(save("a.jsonl", rows), "zh")
    [written] = map(
        json.loads, list(write_labels([record, Record("商", [Span(0, 1, "CRD", "商")])], "doccano", "zh"))[:1]
    )
    exported = read_labels(save("b.jsonl", [{**written, "id": 7, "Comments": []}]), "zh")
    assert [record.text for record in exported] == ["没有实体"]


@pytest.mark.parametrize(
    "row",
    [
        {"text": "𠮷字铜镜", "label": [[2, 5, "X"]]},
        {"text": "𠮷字铜镜出土", "label": [[2, 5, "X"]], "id": 1},
        {"text": "𠮷字铜镜出土", "label": [[1, 4, "X"]]},
        {"text": "𠮷𠮷字铜镜出土", "label": [[2, 5, "X"]], "offsets": "code-points"},
        {"text": "𠮷𠮷字铜镜出土", "spans": [span(2, 5, "X")]},
        {"data": {"text": "𠮷字铜镜出土"}, "annotations": [{"result": [region(2, 5, "X", "字铜镜")]}]},
        {"data": {"text": "𠮷𠮷字铜镜出土"}, "annotations": [{"result": [region(2, 5, "X", "字铜镜")]}]},
    ],
)
def test_offsets_in_either_unit(save, row):
    assert mentions(read_labels(save("a.jsonl", [row]), "zh")) == [[("X", "字铜镜")]]


def test_decomposed_text(save):
    def read(text, *spans, **others):
        row = {"text": normalize("NFD", text), "spans": spans, **others}
        return [normalize("NFC", span.text) for span in read_labels(save("a.jsonl", [row]), "vi")[0].spans]

    assert read("Bà đến Hà Nội hôm qua", span(10, 19, "LOC")) == ["Hà Nội"]
    # Offsets from before the text was decomposed.
    assert read("Bà đến Hà Nội hôm qua", span(7, 13, "LOC", text="Hà Nội")) == ["Hà Nội"]
    assert read("Bà Hòa", span(0, 2, "TITLE"), span(3, 6, "PER")) == ["Bà", "Hòa"]
    with pytest.raises(EvertagError, match="NFD"):
        read("Bà Lan", span(3, 6, "PER"))
    assert read("Bà Lan", span(3, 6, "PER"), offsets="code-points") == ["La"]


def test_edge_spaces_and_label_spellings(save):
    row = {"text": "An và Ba , Tư", "spans": [span(0, 3, "PER"), span(5, 8, "per"), span(11, 13, "PER ")]}
    assert mentions(read_labels(save("a.jsonl", [row]), "vi")) == [[("PER", "An"), ("PER", "Ba"), ("PER", "Tư")]]


GOOD = '{"text": "商", "spans": []}\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", GOOD + '{"text": "商', "line 2, column .* not valid JSON"),
        ("a.jsonl", GOOD + '"商"', "line 2: expected an object"),
        ("a.jsonl", GOOD + '{"text": "商"}', "line 2 has no labels"),
        ("a.jsonl", GOOD + '{"text": "\\ud842", "spans": []}', "line 2: .* half of a character"),
        ("a.jsonl", '{"a":' * 101 + "1" + "}" * 101, "line 1: .* nested more than 100"),
        ("a.json", "[" * 100_000, "nested more than 100"),
        ("a.json", '[\n{"text": "商",}\n]', "line 2, column"),
        ("a.json", '[{"data": {"text": "商"}, "annotations": [3]}]', "record 1 is not laid out"),
        ("a.jsonl", [{"text": TEXT, "spans": [span(6, 9, "MC")]}], "line 1: .* outside the text"),
        ("a.jsonl", [{"text": TEXT, "spans": [span(-2, 8, "MC")]}], "outside the text"),
        ("a.jsonl", [{"text": TEXT, "spans": [span(0, 4, "A"), span(3, 5, "B")]}], "overlap"),
        ("a.jsonl", [{"text": TEXT, "spans": [span(6, 8, "MC", text="首博")]}], "are '故宫', not '首博'"),
        ("a.jsonl", [{"text": TEXT, "spans": [span(0.5, 2, "A")]}], "whole-number"),
        ("a.jsonl", [{"text": TEXT, "label": "news"}], "each span needs"),
        ("a.jsonl", [{"text": "𠮷字铜镜出土", "label": [[2, 4, "X"]]}], "fit both"),
        ("a.txt", "铜 B-CRN\n鼎 E-MC\n", "line 2: E-MC cannot follow B-CRN"),
        ("a.txt", "商 S-CRD\n铜 B-CRN\n出 O\n", "line 3: O cannot follow B-CRN"),
        ("a.txt", "商 S-CRD\n铜 B-CRN\n", "line 2: the sentence ends"),
        ("a.txt", "商 O\n铜\n", "line 2: expected a token and a tag"),
        ("a.muc", 'a\n<ENAMEX TYPE="PERSON">An\n', "line 2: .* not closed"),
        ("a.muc", "An</ENAMEX>", "closes nothing"),
        ("a.muc", "<ENAMEX>An</ENAMEX>", "no TYPE"),
        ("a.muc", '<ENAMEX TYPE="A">' * 101, "nested more than 100"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_label_is_named_by_file_and_line(save, name, content, message):
    with pytest.raises(EvertagError, match=f"{name}.*{message}"):
        read_labels(save(name, content), "zh")


def test_predictions_are_offered_to_label_studio_and_are_no_labels(save):
    predicted = [
        Record(TEXT, [Span(0, 1, "CRD", "商", 0.9), Span(6, 8, "MC", "故宫", 0.6)], {"doc": "a"}),
        Record("没有"),
    ]
    content = "".join(write_labels(predicted, "label-studio", "zh"))
    first, second = json.loads(content)
    assert first["data"] == {"doc": "a", "text": TEXT}
    assert first["predictions"][0]["score"] == 0.6
    assert [result["value"] for result in first["predictions"][0]["result"]] == [
        REGIONS[0]["value"],
        REGIONS[2]["value"],
    ]
    assert second == {"data": {"text": "没有"}, "predictions": [{"result": []}]}
    assert read_labels(save("queue.json", content), "zh") == []


def test_what_the_writers_write():
    record = Record("Hà Nội, 3,5 km", [Span(0, 6, "LOC", "Hà Nội")])

    def written(format):
        return "".join(write_labels([record], format, "vi"))

    assert written("bio") == "Hà\tB-LOC\nNội\tI-LOC\n,\tO\n3,5\tO\nkm\tO\n\n"
    assert written("enamex") == '<ENAMEX TYPE="LOCATION">Hà Nội</ENAMEX>, 3,5 km\n'
    assert json.loads(written("doccano")) == {"text": record.text, "label": [[0, 6, "LOC"]]}
    with pytest.raises(EvertagError, match="Choose from jsonl"):
        written("xml")


PIECES = st.lists(
    st.sampled_from([*"商铜𠮷😀。_#<&\"'[{O1 \t\n\u3000\u200b", "Hà", "Nội", normalize("NFD", "Hòa"), "B-52", "\\n"]),
    max_size=5,
).map("".join)


@st.composite
def labelled(draw):
    text, spans = "", []
    for piece, label in draw(st.lists(st.tuples(PIECES, st.sampled_from([None, "PER", "A-B", "朝 代"])), max_size=5)):
        if label and piece and piece == piece.strip():
            spans.append(Span(len(text), len(text) + len(piece), label, piece))
        text += piece
    return Record(text + "。", spans)


@pytest.mark.parametrize("lang", ["zh", "vi"])
@given(records=st.lists(labelled(), min_size=1, max_size=3))
def test_converting_keeps_every_span(lang, records):
    records.append(Record("An", [Span(0, 2, "PER", "An")]))

    def squeezed(records):
        """Line formats cannot keep white space as it was, so count places without it."""
        return [
            ["".join(record.text.split())]
            + [(len("".join(record.text[: s.start].split())), "".join(s.text.split()), s.label) for s in record.spans]
            for record in records
        ]

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "labels.txt"
        for format in OUTPUT_FORMATS:
            path.write_text("".join(write_labels(records, format, lang)), "utf-8")
            back = read_labels(path, lang)
            assert len(mentions(back)) == len(records), format
            assert squeezed(back) == squeezed(records), format
            assert back == records or format not in ("jsonl", "label-studio", "doccano"), format


def test_doccano_keeps_a_span_that_ends_inside_a_decomposed_syllable(save):
    record = Record("Ho\u0300aO", [Span(0, 4, "PER", "Ho\u0300a")])
    assert read_labels(save("a.jsonl", "".join(write_labels([record], "doccano", "vi"))), "vi") == [record]


def test_awkward_files(shared_data):
    folder = shared_data / "awkward"
    assert mentions(read_labels(folder / "bmes.txt", "zh")) == [[("CRD", "商"), ("CRN", "铜方鼎")], [("MC", "故宫")]]
    assert mentions(read_labels(folder / "utf16-offsets.doccano.jsonl", "zh")) == [
        [("CRN", "𠮷字铜镜"), ("MC", "首都博物馆")]
    ]
    [record] = read_labels(folder / "nested.muc", "vi")
    assert mentions([record]) == [[("PER", "Lê Văn An"), ("ORG", "Sở Y tế Thanh Hóa")]]
    assert "R&D" in record.text and "< 5" in record.text


@pytest.mark.parametrize("part", ["train", "dev", "test"])
def test_resume_has_an_entity_for_each_opening_tag(shared_data, part):
    path = shared_data / "resume" / f"{part}.char.bmes"
    content = path.read_text("utf-8")
    assert sum(len(record.spans) for record in read_labels(path, "zh")) == content.count(" B-") + content.count(" S-")
