"""Forms of labels that are easily misread."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ner_core.errors import EvertagError
from ner_core.formats.account import descriptions, warnings_of
from ner_core.formats.labels import read_label_paths, read_labels

TEXT = "玉璧藏于青溪馆。"
RIGHT = [(TEXT, [("MC", "青溪馆")])]
TAGS = ["O"] * 4 + ["B-MC", "I-MC", "I-MC", "O"]


def read(path, lang="zh"):
    return [(r.text, [(span.label, span.text) for span in r.spans]) for r in read_labels(path, lang)]


def told(path, lang="zh"):
    accounts = []
    read_labels(path, lang, accounts=accounts)
    return "\n".join([*descriptions(accounts), *warnings_of(accounts)])


def columns(line):
    places = "01000120"
    return "".join(line.format(n=at + 1, c=c, tag=TAGS[at], place=places[at]) + "\n" for at, c in enumerate(TEXT))


def task(*annotations, text=TEXT):
    return {"data": {"text": text}, "annotations": list(annotations)}


def annotation(*regions, **others):
    values = [{"start": start, "end": end, "text": TEXT[start:end], "labels": ["MC"]} for start, end in regions]
    return {"result": [{"value": value} for value in values], **others}


SPACY_TOKENS = [{"orth": "玉璧藏于", "ner": "O"}, {"orth": "青溪馆", "ner": "U-MC"}, {"orth": "。", "ner": "O"}]
SAVINGS = {
    "iob1.txt": columns("{c} {tag}").replace("B-", "I-"),
    "named-as-a-table.csv": columns("{c} {tag}"),
    "markup.txt": "<doc id=3>\n<title>玉 璧</title>\n<s>\n" + columns("{c}\t{tag}") + "</s>\n</doc>\n",
    "places.conll": columns("{c}{place}\t{tag}"),
    "wikiann.conll": columns("zh:{c}\t{tag}"),
    "numbered.iob2": f"# text = {TEXT}\n" + columns("{n}\t{c}\t{tag}\t-\t-"),
    "with-document.conll": columns("doc7 {n} {c} {tag}"),
    "features.conll": columns("{c}\t{tag}\tw={c}").replace("w=玉", "w=玉\tBOS"),
    "speech-as-tags.conll": columns("{c} S-n {tag}"),
    "twice.conll": columns("{c} {tag} {tag}"),
    "tokens.jsonl": [{"id": "0", "tokens": list(TEXT), "ner_tags": TAGS}],
    "characters.jsonl": [{"text": TEXT, "labels": TAGS}],
    "listed-text.jsonl": [{"text": list(TEXT), "label": TAGS}],
    "words.jsonl": [{"text": TEXT, "words": ["玉璧", "藏于", "青溪馆", "。"], "tags": ["O", "O", "S-MC", "O"]}],
    "spacy.json": json.dumps([[TEXT, {"entities": [[4, 7, "MC"]]}]], indent=1),
    "spacy.jsonl": [[TEXT, {"entities": [[4, 7, "MC"]]}]],
    "annotator.json": [{"classes": ["MC"], "annotations": [[TEXT, {"entities": [[4, 7, "MC"]]}], None]}],
    "doc.json": [{"text": TEXT, "ents": [{"start": 4, "end": 7, "label": "MC"}], "spans": {}, "tokens": [{"id": 0}]}],
    "spacy2.json": json.dumps([{"id": 0, "paragraphs": [{"sentences": [{"tokens": SPACY_TOKENS}]}]}]),
    "inclusive.jsonl": [{"text": TEXT, "entities": [{"start_idx": 4, "end_idx": 6, "type": "MC", "entity": "青溪馆"}]}],
    "own-key.jsonl": [{"text": TEXT, "entities": [{"start": 4, "end": 6, "type": "MC", "ent_str": "青溪馆"}]}],
    "from-one.jsonl": [{"text": TEXT, "entities": [{"start": 5, "end": 7, "entity": "MC", "word": "青溪馆"}]}],
    "bytes.jsonl": [{"text": TEXT, "spans": [{"start": 12, "end": 21, "label": "MC", "mention": "青溪馆"}]}],
    "linked.jsonl": [{"text": TEXT, "spans": [{"start": 4, "end": 7, "label": "MC", "entity": "Q42"}]}],
    "brat-like.jsonl": [{"text": TEXT, "labels": [["T1", "MC", 4, 7, "青溪馆"]]}],
    "mention-first.jsonl": [{"text": TEXT, "entities": [["青溪馆", 4, 6, "MC"]]}],
    "prodigy.jsonl": [
        {"text": TEXT, "spans": [{"start": start, "end": 7, "label": "MC"}], "answer": answer}
        for start, answer in [(0, "reject"), (4, "accept"), (2, "ignore")]
    ],
    "ground-truth.json": [
        task(annotation((4, 7), ground_truth=True, updated_at="2024-01-01"), annotation(updated_at="2025-01-01"))
    ],
}


@pytest.mark.parametrize("name", SAVINGS)
def test_each_gives_the_same_record(save, name):
    assert read(save(name, SAVINGS[name])) == RIGHT


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "Đến V B-VP O O\nở E B-PP O O\nChợ Mây Np B-NP B-LOC O\n", "line 3: .* has 6 columns"),
        ("a.conll", columns("{c}/n {tag}"), "all carry a prefix or suffix"),
        ("a.conll", columns("{c}_{place} {tag}"), "all carry a prefix or suffix"),
        ("a.conll", columns("{n}{c} {tag}"), "all carry a prefix or suffix"),
        ("a.conll", "Đến_V O\nChợ_N B-LOC\nMây_Np I-LOC\n", "all carry a prefix or suffix"),
        ("a.conll", columns("w={c} {tag}"), "all carry a prefix or suffix"),
        ("a.conll", columns("{c} {tag} {tag}").replace("I-MC\n。", "O\n。"), "columns 2 and 3, and they differ"),
        ("a.conll", f"{TEXT} -X- _ B-MC\n", "whole sentences as its tokens"),
        ("a.conll", "青溪馆藏有玉璧 -X- _ B-MC\n\n器身素面无纹 -X- _ O\n", "whole sentences as its tokens"),
        ("a.txt", "玉璧/n 藏于/v 青溪馆/nt\n", r"(?s)line 1: .*CoNLL.*brat.*Prodigy"),
        ("a.spacy", b"x\x9c\0\0\xff", r"(?s)not a text file.*spaCy's JSON"),
        ("a.jsonl", [{"tokens": ["青", "溪"], "ner_tags": [1, 2]}], "are numbers"),
        ("a.jsonl", [{"tokens": ["青", "溪"], "ner_tags": ["B-MC"]}], "2 tokens and 1 tags"),
        ("a.jsonl", [{"tokens": ["青", "溪"], "entities": [{"start": 0, "end": 1, "type": "MC"}]}], 'has no "text"'),
        ("a.jsonl", [{"text": TEXT, "entities": [{"start_idx": 4, "end_idx": 6, "type": "MC"}]}], "each span needs"),
        ("a.jsonl", [{"text": "商与商与商", "spans": [[20, 21, "CRD", "与"]]}], "outside the text"),
        ("a.json", [task(annotation((4, 7)), text="/data/upload/1/a.txt")], "in place of its text"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_cannot_be_read_rightly_is_refused(save, name, content, message):
    with pytest.raises(EvertagError, match=message):
        read(save(name, content))


def test_iob1_parts_neighbours_and_stray_tags_are_counted(save):
    path = save("a.txt", "An I-PER\nBa B-PER\nTư I-PER\nHuế I-LOC\nđi O\n")
    assert read(path, "vi") == [("An Ba Tư Huế đi", [("PER", "An"), ("PER", "Ba Tư"), ("LOC", "Huế")])]
    assert "read as B, as in IOB1: 2 (line 1; line 4)" in told(path, "vi")


def test_latin_words_in_chinese_keep_their_spaces(save):
    words = "在 O\nNew B-LOC\nYork I-LOC\n看 O\n\n看 O\nN B-ORG\nB I-ORG\nA I-ORG\n2 O\n0 O\n"
    assert read(save("a.txt", words)) == [("在New York看", [("LOC", "New York")]), ("看NBA20", [("ORG", "NBA")])]


def test_a_place_in_a_word_is_told_from_a_digit(save):
    characters = "第1234567890123号"
    content = "".join(f"{character}{place}\tO\n" for place, character in enumerate(characters)) + "10\tO\n"
    assert read(save("a.conll", content)) == [(characters + "1", [])]


def test_hugging_face_parquet_names_its_tags(tmp_path):
    names = ["O", "B-MC", "I-MC"]
    features = {"ner_tags": {"feature": {"names": names, "_type": "ClassLabel"}, "_type": "Sequence"}}
    table = pa.table({"tokens": [list(TEXT)], "ner_tags": [[*map(names.index, TAGS)]]})
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(about), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == RIGHT


def test_brat(save, tmp_path):
    save("set/a.txt", "青溪\r\n青溪\r\n藏于青溪馆。\r\n")  # brat counts CR and LF apart
    ann = save("set/a.ann", "T2\tUL 10 12\t青溪\nT1\tMC 10 13\t青溪馆\nR1\tIn Arg1:T1 Arg2:T2\n#1\tNotes T1\t好\n")
    save("set/annotation.conf", "[entities]\nMC\n")
    for path in tmp_path / "set", ann, ann.with_suffix(".txt"):
        assert read(path) == [("青溪\n青溪\n藏于青溪馆。", [("MC", "青溪馆")])]
    save("b.txt", TEXT)
    with pytest.raises(EvertagError, match=r"b\.ann, line 1: .* several pieces"):
        read(save("b.ann", "T1\tMC 0 1;4 7\t玉 青溪馆\n"))


def test_doccano_counts_a_windows_line_end_as_one(save):
    row = {"id": 1, "text": f"一\r\n二\r\n{TEXT}", "label": [[8, 11, "MC"]], "Comments": []}
    assert read(save("a.jsonl", [row])) == [(row["text"], [("MC", "青溪馆")])]


def test_a_record_with_no_entity_is_kept_or_counted(save):
    assert read(save("a.jsonl", [{"id": 1, "text": "素面", "entities": []}])) == [("素面", [])]
    assert read(save("a.jsonl", [{"text": "素面", "answer": "accept"}])) == [("素面", [])]
    unread = save("a.jsonl", [{"id": 1, "text": "素面", "label": [], "Comments": []}])
    assert read(unread) == []
    assert "left out texts with no entity" in told(unread)


def test_a_slip_in_label_studio_costs_its_task(save):
    path = save("a.json", [task(annotation(*regions)) for regions in ([(4, 7), (5, 8)], [(4, 7)], [(2, 2), (4, 7)])])
    assert read(path) == RIGHT
    assert "empty or overlaps another: 2 (line 1; line 3)" in told(path)


def test_all_faults_are_listed_together(save):
    paths = [
        save("a.jsonl", '{"text": "商", "spans": [[0, 3, "X"]]}\n{"text": "商", "spans": []}\n{"text"\n'),
        save("b.conll", "商 O\n\n铜 ?\n\n鼎 O\n方\n"),
        save("c.muc", "An</ENAMEX>\n"),
    ]
    places = "a.jsonl, line 1", "a.jsonl, line 3", "b.conll, line 3", "b.conll, line 6", "c.muc, line 1"
    with pytest.raises(EvertagError, match="(?s)5 faults.*" + ".*".join(places)):
        read_label_paths(paths, "zh")


def test_the_account_of_a_file_and_of_many(save, tmp_path):
    path = save("set/a.conll", columns("{c} n {tag}"))
    assert told(path).splitlines() == [
        f"{path}: CoNLL columns",
        "  read: column 1 as tokens, column 3 as tags",
        "  ignored: column 2",
        f"  records: 1 ({TEXT})",
        "  records with no entity: 0",
        "  MC mentions: 1 (青溪馆)",
    ]
    for number in range(19):
        save(f"set/{number}.conll", path.read_bytes())
    assert told(tmp_path / "set").startswith(f"{tmp_path / 'set'}, 20 files: CoNLL")
    assert "MC mentions: 20 (青溪馆)" in told(tmp_path / "set")
