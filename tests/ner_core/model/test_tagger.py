import shutil
import subprocess
import sys
import unicodedata
from dataclasses import replace
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core import EvertagError, Record, Tagger
from ner_core.learn.calibration import fitted_temperature
from ner_core.model import tagger as tagging


@pytest.fixture(scope="module")
def folders(learner):
    return {lang: learner("fast", lang).ensure("candidate").folder for lang in ("zh", "vi")}


@pytest.fixture(scope="module")
def taggers(folders):
    return {lang: Tagger.load(folder) for lang, folder in folders.items()}


@pytest.fixture(scope="module")
def texts(starter_inputs):
    return {lang: [record.text for record in inputs.held_out] for lang, inputs in starter_inputs.items()}


def mentions(records):
    return [[span[:4] for span in record.spans] for record in records]


@pytest.mark.parametrize("lang", ["zh", "vi"])
def test_alone_in_a_batch_in_a_document_and_on_threads_give_the_same_mentions(taggers, texts, lang, monkeypatch):
    tagger, own = taggers[lang], texts[lang]
    together = tagger.tag(own)
    assert sum(len(record.spans) for record in together) > len(own) / 2
    assert mentions(together) == mentions(tagger.tag([text])[0] for text in own)
    (document,) = tagger.tag(["\n\n".join(own)])
    assert [span.text for span in document.spans] == [span.text for one in together for span in one.spans]
    monkeypatch.setitem(tagging.CHUNK_CHARACTERS, lang, 200)
    assert mentions(replace(tagger, threads=3).tag(own)) == mentions(together)


def test_a_sentence_of_any_length_is_tagged_whole(taggers, texts, monkeypatch):
    endless = "，".join(text.replace("。", "") for text in texts["zh"] * 8)
    (windowed,) = taggers["zh"].tag([endless])
    monkeypatch.setattr(tagging, "WINDOW", len(endless))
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
    with pytest.raises(EvertagError, match="incomplete or damaged"):
        Tagger.load(copy)


def test_the_fitted_temperature_keeps_the_mentions_and_makes_their_scores_truer(taggers, starter_inputs):
    dev = starter_inputs["vi"].held_out
    brash = replace(taggers["vi"], temperature=1, emissions=lambda inputs: 6 * taggers["vi"].emissions(inputs))
    calm = replace(brash, temperature=fitted_temperature(brash, dev))
    assert mentions(calm.stream(dev)) == mentions(brash.stream(dev))

    def mean_wrong_score(tagger):
        pairs = zip(mentions(dev), tagger.stream(dev), strict=True)
        return fmean(span.score for gold, tagged in pairs for span in tagged.spans if span[:4] not in gold)

    assert mean_wrong_score(calm) < mean_wrong_score(brash) - 0.1
