import unicodedata

import pandas as pd
import pytest

from ner_core.corpus.record_tables import read_records
from ner_core.errors import EvertagError
from ner_core.stages.documents import update_documents
from ner_core.stages.labels import current_labels, update_labels
from ner_core.stages.learning import current_lesson
from ner_core.stages.pools import update_pool
from ner_core.stages.sentences import update_sentences


def relic(number):
    return {"id": f"{number:03}", "text": f"第{number}号铜鼎出土于河南安阳殷墟。"}


def labelled(text):
    return {"text": text, "spans": [{"start": 0, "end": 2, "label": "X"}]}


def build(track, domain="texts", lazily=False):
    update_labels(track)
    update_documents(track, domain)
    sentences = update_sentences(track, domain, segment=not lazily)
    return sentences, update_pool(track, domain, segment=lazily)


def texts_in(pool):
    return [record.text for record in read_records(pool.report["path"])]


def test_each_drop_is_counted_and_every_sentence_is_kept_for_tagging(make_track, write_lines):
    body = "太短。 青铜大鼎出土于河南安阳殷墟。青铜大鼎出土于河南安阳殷墟。\n玉琮现藏于浙江省博物馆１号厅。"
    texts = write_lines("texts.jsonl", [{"id": "01", "title": "鼎", "text": body}])
    dev = write_lines("dev.jsonl", [labelled("别的一句话写在前面。玉琮现藏于浙江省博物馆1号厅。")])
    track = make_track(sources={"files": texts}, labels={"dev": dev})
    _, pool = build(track)

    assert texts_in(pool) == ["青铜大鼎出土于河南安阳殷墟。"]
    dropped = {name: count for name, count in pool.report.items() if name.startswith("dropped/") and count}
    assert dropped == {"dropped/too_short": 2, "dropped/duplicate": 1, "dropped/held_out": 1}
    rows = pd.read_parquet(track.paths.sentences("texts"))
    assert list(rows.document_id) == ["01"] * 5
    for row in rows.itertuples():
        assert {"title": "鼎", "text": body}[row.part].startswith(row.text, row.start)


def test_train_loses_the_sentences_that_dev_or_test_has(make_track, write_lines):
    shared, tested, own = "Hòa Bình có mưa lớn.", "Đà Nẵng có nắng.", "Hà Nội trở rét."
    respelt = unicodedata.normalize("NFD", "Hoà Bình  có mưa lớn.")
    files = {"train": [f"{own} {shared}", tested], "dev": [respelt], "test": [tested]}
    paths = {name: write_lines(f"{name}.jsonl", map(labelled, texts)) for name, texts in files.items()}
    track = make_track(language="vi", labels=paths)
    assert update_labels(track).report["train_also_held_out"] == 2
    assert [record.text for record in read_records(current_labels(track).folder / "train.parquet")] == [own]

    with pytest.raises(EvertagError, match="Every train sentence"):
        update_labels(make_track(language="vi", labels={"train": paths["dev"], "dev": paths["dev"]}))


def test_a_capped_pool_is_the_same_however_it_was_built_up(make_track, write_lines):
    settings = {"pool": {"size": 10, "refresh": 0}}
    for numbers in (range(30, 60), range(15, 60), range(60)):
        source = {"files": write_lines("texts.jsonl", map(relic, numbers))}
        _, grown = build(make_track("grown", sources=source, **settings))
    _, fresh = build(make_track("fresh", sources=source, **settings))
    assert grown.version == fresh.version
    assert (len(texts_in(fresh)), fresh.report["dropped/over_size"]) == (10, 50)


def test_the_pool_waits_for_enough_new_text_but_never_keeps_a_dev_sentence(make_track, write_lines):
    def night(documents, dev):
        source = {"files": write_lines("texts.jsonl", map(relic, range(documents)))}
        return build(make_track(sources=source, labels={"dev": write_lines("dev.jsonl", [labelled(dev)])}))

    _, first = night(30, "别的话。")
    sentences, held = night(31, "别的话。")
    assert (sentences.report["documents_split"], sentences.report["sentences_segmented"]) == (1, 1)
    assert (held.version, held.report["waiting"]) == (first.version, 1)
    assert len(texts_in(night(33, "别的话。")[1])) == 33
    assert set(texts_in(night(33, relic(0)["text"])[1])) == {relic(number)["text"] for number in range(1, 33)}


def test_nothing_learns_from_a_pool_that_dev_has_overtaken(make_track, write_lines):
    source = {"files": write_lines("texts.jsonl", map(relic, range(3)))}
    build(make_track(sources=source))
    dev = write_lines("dev.jsonl", [labelled(relic(1)["text"])])
    track = make_track(sources=source, labels={"dev": dev}, settings={"self_training": {"rounds": 1}})
    update_labels(track)
    with pytest.raises(EvertagError, match="pool of texts holds dev"):
        current_lesson(track)
    update_pool(track, "texts")
    assert list(current_lesson(track).inputs.pools) == ["texts"]


def test_a_missing_source_loses_nothing(make_track, write_lines):
    texts = write_lines("texts.jsonl", map(relic, range(3)))
    build(make_track(sources={"files": texts}))
    texts.unlink()
    track = make_track(sources={"files": texts})
    with pytest.raises(EvertagError, match=r"texts\.jsonl"):
        update_documents(track, "texts")
    assert len(pd.read_parquet(track.paths.documents("texts"))) == 3


def test_vietnamese_is_segmented_once_and_a_lazy_pool_is_the_same(make_track, write_lines):
    rows = [
        {"id": str(n), "text": f"Có {n} học sinh ở Hà Nội đi học sớm. Học sinh sinh viên cán bộ."} for n in range(9)
    ]
    sources = [{"files": write_lines(f"{name}.jsonl", rows)} for name in ("texts", "copy")]
    eager, lazy = (make_track(name, "vi", sources=sources, pool={"size": 9}) for name in ("eager", "lazy"))
    sentences, pool = build(eager)
    assert (sentences.report["sentences"], sentences.report["sentences_segmented"]) == (18, 10)
    assert build(eager, "copy")[0].report["sentences_segmented"] == 0
    assert pool.report["dropped/too_short"] == 9  # six syllables, but three words
    assert read_records(build(lazy, lazily=True)[1].report["path"]) == read_records(pool.report["path"])
