import unicodedata
from collections import Counter

import pandas as pd
import pytest

from ner_core.corpus.record_tables import read_records
from ner_core.errors import EvertagError


def relic(number):
    return {"id": f"{number:03}", "text": f"第{number}号铜鼎出土于河南安阳殷墟。"}


def labelled(text):
    return {"text": text, "spans": [{"start": 0, "end": 2, "label": "X"}]}


def texts_in(pool):
    return [record.text for record in read_records(pool.file)]


def test_each_drop_is_counted_and_every_sentence_is_kept_for_tagging(make_track, write_lines, build):
    body = "太短。 青铜大鼎出土于河南安阳殷墟。青铜大鼎出土于河南安阳殷墟。\n玉琮现藏于浙江省博物馆１号厅。"
    texts = write_lines("texts.jsonl", [{"id": "01", "title": "鼎", "text": body}])
    dev = write_lines("dev.jsonl", [labelled("别的一句话写在前面。玉琮现藏于浙江省博物馆1号厅。")])
    track = make_track(sources={"files": texts}, labels={"dev": dev})
    pool = build(track, "pool")["pool[texts]"]

    assert texts_in(pool) == ["青铜大鼎出土于河南安阳殷墟。"]
    assert +Counter(pool.dropped) == {"too_short": 2, "duplicate": 1, "held_out": 1}
    rows = pd.read_parquet(track.paths.sentences("texts"))
    assert list(rows.document_id) == ["01"] * 5
    for row in rows.itertuples():
        assert {"title": "鼎", "text": body}[row.part].startswith(row.text, row.start)


def test_train_loses_the_sentences_that_dev_or_test_has(make_track, write_lines, build):
    shared, tested, own = "Hòa Bình có mưa lớn.", "Đà Nẵng có nắng.", "Hà Nội trở rét."
    respelt = unicodedata.normalize("NFD", "Hoà Bình  có mưa lớn.")
    files = {"train": [f"{own} {shared}", tested], "dev": [respelt], "test": [tested]}
    paths = {name: write_lines(f"{name}.jsonl", map(labelled, texts)) for name, texts in files.items()}
    track = make_track(language="vi", labels=paths)
    assert (labels := build(track, "labels")["labels"]).train_also_held_out == 2
    assert [record.text for record in read_records(labels.path / "train.parquet")] == [own]

    with pytest.raises(EvertagError, match="Every train sentence"):
        build(make_track(language="vi", labels={"train": paths["dev"], "dev": paths["dev"]}), "labels")


def test_a_capped_pool_is_the_same_however_it_was_built_up(make_track, write_lines, build):
    settings = {"pool": {"size": 10, "refresh": 0}}
    for numbers in (range(30, 60), range(15, 60), range(60)):
        source = {"files": write_lines("texts.jsonl", map(relic, numbers))}
        grown = build(make_track("grown", sources=source, **settings), "pool")["pool[texts]"]
    fresh = build(make_track("fresh", sources=source, **settings), "pool")["pool[texts]"]
    assert grown.version == fresh.version
    assert (len(texts_in(fresh)), fresh.dropped["over_size"]) == (10, 50)


def test_the_pool_waits_for_enough_new_text_but_never_keeps_a_dev_sentence(make_track, write_lines, build):
    def night(documents, dev):
        source = {"files": write_lines("texts.jsonl", map(relic, range(documents)))}
        made = build(make_track(sources=source, labels={"dev": write_lines("dev.jsonl", [labelled(dev)])}), "pool")
        return made["sentences[texts]"], made["pool[texts]"]

    _, first = night(30, "别的话。")
    sentences, held = night(31, "别的话。")
    assert sentences.documents_split == 1
    assert (held.version, held.waiting) == (first.version, 1)
    assert len(texts_in(night(33, "别的话。")[1])) == 33
    assert set(texts_in(night(33, relic(0)["text"])[1])) == {relic(number)["text"] for number in range(1, 33)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (None, "does not exist"),
        ([], "has 0 documents with text, where it had 30"),
        ([relic(number) for number in range(3)], "has 3 documents with text, where it had 30"),
        ([relic(number) | {"text": " "} for number in range(30)], "has 0 documents with text"),
    ],
)
def test_a_source_that_is_missing_or_cut_loses_nothing_until_it_is_confirmed(
    make_track, write_lines, build, rows, message
):
    texts = write_lines("texts.jsonl", map(relic, range(30)))
    track = make_track(sources={"files": texts})
    build(track, "sentences")
    texts.unlink() if rows is None else write_lines(texts.name, rows)
    with pytest.raises(EvertagError, match=rf"texts\.jsonl {message}"):
        build(track, "sentences")
    assert pd.read_parquet(track.paths.documents("texts")).characters.astype(bool).sum() == 30
    if rows is not None:
        assert build(track, "documents", allow_shrink=True)["documents[texts]"].documents == len(rows)


def test_vietnamese_is_segmented_once_and_only_for_a_recipe_that_reads_words(make_track, write_lines, build):
    rows = [
        {"id": str(n), "text": f"Có {n} học sinh ở Hà Nội đi học sớm. Học sinh sinh viên cán bộ."} for n in range(9)
    ]
    sources = [{"files": write_lines(f"{name}.jsonl", rows)} for name in ("texts", "copy")]
    made = build(make_track("words", "vi", "deeplml", sources=sources), "pool")
    assert (made["pool[texts]"].sentences_segmented, made["pool[copy]"].sentences_segmented) == (10, 0)
    assert made["pool[texts]"].dropped["too_short"] == 1  # six syllables, but three words
    assert (made["pool[texts]"].sentences, made["pool[texts]"].waiting) == (9, 0)
    assert build(make_track("plain", "vi", "best", sources=sources), "pool")["pool[texts]"].sentences_segmented == 0


def test_weak_labels_follow_an_edit_of_fields_alone(make_track, write_lines, build):
    for era in ("商代", "西周"):
        file = write_lines("rows.jsonl", [{"id": "1", "text": "此鼎铸于商代，一说铸于西周。", "era": era}])
        source = {"files": file, "columns": {"fields": {"dynasty": "era"}}}
        track = make_track(sources=[source], objects={"columns": {"dynasty": "CRD"}})
        (record,) = read_records(build(track, "weak_labels")["weak_labels"].path / "train.parquet")
        assert [span.text for span in record.spans if span.label == "CRD"] == [era]
