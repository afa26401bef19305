import os
import shutil
import subprocess
import sys
import time
import unicodedata
from dataclasses import replace
from itertools import cycle, islice
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core import EvertagError, Record, Tagger
from ner_core.corpus.languages import LANGUAGES
from ner_core.learn.calibration import fitted_temperature
from ner_core.tagging import windows


@pytest.fixture(scope="module")
def folders(learner):
    return {lang: learner("fast", lang).ensure("candidate").path for lang in ("zh", "vi")}


@pytest.fixture(scope="module")
def taggers(folders):
    return {lang: Tagger.load(folder) for lang, folder in folders.items()}


@pytest.fixture(scope="module")
def texts(starter_inputs):
    return {lang: [record.text for record in inputs.held_out] for lang, inputs in starter_inputs.items()}


def mentions(records):
    return [[span[:4] for span in record.spans] for record in records]


@pytest.mark.parametrize("lang", ["zh", "vi"])
def test_alone_in_a_batch_in_a_document_and_in_chunks_give_the_same_mentions(taggers, texts, lang, monkeypatch):
    tagger, own = taggers[lang], texts[lang]
    together = tagger.tag(own)
    assert sum(len(record.spans) for record in together) > len(own) / 2
    assert mentions(together) == mentions(tagger.tag([text])[0] for text in own)
    (document,) = tagger.tag(["\n\n".join(own)])
    assert [span.text for span in document.spans] == [span.text for one in together for span in one.spans]
    monkeypatch.setitem(LANGUAGES, lang, replace(LANGUAGES[lang], chunk_characters=200))
    assert mentions(replace(tagger, threads=3).tag(own)) == mentions(together)


def test_by_default_a_tagger_takes_no_more_cores_than_the_process_may_use(folders, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(64)), raising=False)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # it counts as a container's quota does
    assert Tagger.load(folders["zh"]).threads == 1
    assert Tagger.load(folders["zh"], 3).threads == 3


def helped(tagger, records, monkeypatch, caplog):
    """One chunk, streamed again and again until a helper has answered or stopped. Also says whether it answered."""
    size = sum(len(record.text) + 10 for record in records)
    monkeypatch.setitem(LANGUAGES, tagger.lang, replace(LANGUAGES[tagger.lang], chunk_characters=size))
    read, read_here, answers = Tagger.read, [], []
    monkeypatch.setattr(Tagger, "read", lambda *given: read_here.append(1) or read(*given))
    deadline = time.monotonic() + 120
    stream = replace(tagger, threads=2).stream(cycle(records))
    while len(answers) <= len(read_here) and not caplog.messages:
        assert time.monotonic() < deadline
        answers.append(list(islice(stream, len(records))))
    stream.close()
    return answers, len(answers) > len(read_here)


@pytest.mark.parametrize(("recipe", "lang"), [("fast", "zh"), ("deeplml", "vi")])
def test_a_helper_process_answers_as_the_changed_tagger_does(learner, texts, recipe, lang, monkeypatch, caplog):
    tagger = replace(Tagger.load(learner(recipe, lang).ensure("candidate").path, 1), temperature=3)
    if known := tagger.featurizer.knowledge:
        tagger = tagger.with_knowledge(known._replace(centres=-known.centres))
    records = tagger.featurizer.sentences([Record(text, extra={"n": text}) for text in texts[lang]]).records
    expected = list(tagger.stream(records))
    answers, answered = helped(tagger, records, monkeypatch, caplog)
    assert answered
    assert all(answer == expected for answer in answers)


def test_a_model_replaced_after_loading_does_not_mix_in_its_answers(folders, texts, tmp_path, monkeypatch, caplog):
    tagger = Tagger.load(shutil.copytree(folders["vi"], tmp_path / "model"), 1)
    (tmp_path / "model").rename(tmp_path / "old")
    shutil.copytree(folders["zh"], tmp_path / "model")
    expected = tagger.tag(texts["vi"])
    answers, answered = helped(tagger, list(map(Record, texts["vi"])), monkeypatch, caplog)
    assert not answered
    assert all(answer == expected for answer in answers)


def test_a_sentence_of_any_length_is_tagged_whole(taggers, texts, monkeypatch):
    endless = "，".join(text.replace("。", "") for text in texts["zh"] * 8)
    (windowed,) = taggers["zh"].tag([endless])
    monkeypatch.setattr(windows, "WINDOW", len(endless))
    assert len(endless) > 5000
    assert len(windowed.spans) > 200
    assert mentions([windowed]) == mentions(taggers["zh"].tag([endless]))


def test_spelling_changes_neither_mentions_nor_scores(taggers, texts):
    def typed(text):
        return unicodedata.normalize("NFD", text.replace("Đ", "Ð").replace(" ", "\u200b\u00a0 "))

    clean, odd = taggers["vi"].tag(texts["vi"]), taggers["vi"].tag(map(typed, texts["vi"]))
    expected = [(typed(span.text), span.label, span.score) for record in clean for span in record.spans]
    assert [(span.text, span.label, span.score) for record in odd for span in record.spans] == expected


@given(data=st.data(), lang=st.sampled_from(["zh", "vi"]))
def test_any_text_gives_ordered_spans_that_are_its_own_slices(taggers, texts, data, lang):
    drawn = data.draw(st.lists(st.lists(st.text() | st.sampled_from(texts[lang]), max_size=3).map("".join), max_size=4))
    for text, record in zip(drawn, taggers[lang].tag(drawn), strict=True):
        assert record.text == text
        assert all(text[span.start : span.end] == span.text != "" and 0 <= span.score <= 1 for span in record.spans)
        assert all(one.end <= other.start for one, other in zip(record.spans, record.spans[1:], strict=False))


def test_other_keys_are_kept_and_a_bare_string_is_refused(taggers):
    assert next(taggers["zh"].stream([Record("", extra={"id": "007"})])).extra == {"id": "007"}
    with pytest.raises(TypeError, match="list of texts"):
        taggers["zh"].tag("商代")


def test_a_moved_model_tags_without_torch_or_dagster(folders, taggers, texts, tmp_path):
    moved = shutil.copytree(folders["zh"], tmp_path / "moved")
    script = (
        "import sys, ner_core; print(len(ner_core.Tagger.load(sys.argv[1]).tag([sys.argv[2]])[0].spans),"
        "{'torch', 'dagster', 'pyarrow', 'rjieba'} & set(sys.modules))"
    )
    text = "".join(texts["zh"])
    printed = subprocess.check_output([sys.executable, "-c", script, moved, text], text=True)
    assert printed.split() == [str(len(taggers["zh"].tag([text])[0].spans)), "set()"]


def test_a_missing_or_damaged_model_is_named(folders, tmp_path):
    with pytest.raises(EvertagError, match="is not a model"):
        Tagger.load(tmp_path)
    copy = shutil.copytree(folders["vi"], tmp_path / "copy")
    (copy / "network.onnx").write_bytes(b"cut short")
    with pytest.raises(EvertagError, match=r"network\.onnx is damaged"):
        Tagger.load(copy)
    (copy / "digests.json").unlink()  # as in a model from before there were any
    with pytest.raises(EvertagError, match="incomplete or damaged"):
        Tagger.load(copy)


def test_the_fitted_temperature_keeps_the_mentions_and_makes_their_scores_truer(taggers, starter_inputs):
    dev = starter_inputs["vi"].held_out
    dev = [one if number % 5 else Record(one.text) for number, one in enumerate(dev)]  # so that some finds are wrong
    brash = replace(taggers["vi"], temperature=0.25, cut_offs=None)
    calm = replace(brash, temperature=fitted_temperature(brash, dev))
    assert mentions(calm.stream(dev)) == mentions(brash.stream(dev))

    def mean_wrong_score(tagger):
        pairs = zip(mentions(dev), tagger.stream(dev), strict=True)
        return fmean(span.score for gold, tagged in pairs for span in tagged.spans if span[:4] not in gold)

    assert mean_wrong_score(calm) < mean_wrong_score(brash) - 0.1
