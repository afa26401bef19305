"""A model as programs use it."""

import json
import multiprocessing
import pickle
import shutil
import subprocess
import sys
from threading import Event, Thread, Timer

import numpy as np
import pandas as pd
import pytest
from lxml import html

from ner_core import Record, Span, Tagger

TEXTS = ["这件商代铜鼎现藏于中国国家博物馆。", "展厅。", "唐代银盒出土于陕西省西安市。"]


@pytest.fixture(scope="module")
def tagger(demo):
    return Tagger.load(demo.relics.paths.champion)


@pytest.mark.parametrize("kind", [object, "string"])
def test_a_column_gives_a_row_for_each_mention_under_its_own_index(tagger, kind):
    column = pd.Series([TEXTS[0], None, np.nan, pd.NA, *TEXTS[1:]], index=list("abcdef"), dtype=kind)
    first, _, last = tagger.tag(TEXTS)
    expected = [(key, *span) for key, record in (("a", first), ("f", last)) for span in record.spans]
    assert list(tagger.table(column).itertuples(name=None)) == expected != []
    assert [record.text for record in tagger.tag(column)] == [TEXTS[0], "", "", "", *TEXTS[1:]]
    assert tagger.table([]).dtypes.equals(tagger.table(column).dtypes)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pd.DataFrame({"text": TEXTS}), "the column"),
        ("text", "one text"),
        ([3], "3 is a int"),
    ],
)
def test_what_is_no_list_of_texts_is_refused(tagger, given, message):
    for call in (tagger.tag, tagger.table, lambda texts: list(tagger.stream(texts))):
        with pytest.raises(TypeError, match=message):
            call(given)


def test_a_stream_takes_strings_beside_records(tagger):
    found = list(tagger.stream([TEXTS[0], Record(TEXTS[2], extra={"id": 1})]))
    assert [record.spans for record in found] == [record.spans for record in tagger.tag(TEXTS[::2])]
    assert [record.extra for record in found] == [{}, {"id": 1}]


def test_a_pickled_tagger_needs_no_folder(demo, tagger, tmp_path):
    packed = pickle.dumps(Tagger.load(shutil.copytree(demo.relics.paths.champion, tmp_path / "model")))
    shutil.rmtree(tmp_path / "model")
    assert pickle.loads(pickle.dumps(pickle.loads(packed))).tag(TEXTS * 3000)[:3] == tagger.tag(TEXTS * 3000)[:3]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_that_is_forked_while_another_thread_tags_can_tag(tagger):
    def keep_tagging():
        while not done.is_set():
            tagger.tag(TEXTS * 20)

    done, fork = Event(), multiprocessing.get_context("fork")
    (busy := Thread(target=keep_tagging)).start()
    try:
        for _ in range(15):
            (child := fork.Process(target=tagger.tag, args=[TEXTS], daemon=True)).start()
            child.join(30)
            child.kill()
            assert child.exitcode == 0
    finally:
        done.set()
        busy.join()


def test_a_record_draws_itself_with_its_text_as_text():
    text = "<b>a</b> & <i>c"
    drawn = html.fromstring(Record(text, [Span(11, 15, "<x>", "<i>c", 0.5)])._repr_html_())
    (mark,) = drawn.iter("mark")
    assert drawn.text_content() == f"{text}<x>" and mark.text == "<i>c" and not drawn.xpath("//b | //i | //x")


@pytest.mark.parametrize("line", [lambda text: text, lambda text: json.dumps({"text": text})], ids=["text", "json"])
def test_tag_answers_each_line_while_its_input_stays_open(demo, tagger, line):
    command = [sys.executable, "-c", "from pipelines.cli import main; main()", "tag", demo.relics.paths.champion, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        watchdog = Timer(120, process.kill)
        watchdog.start()
        for text in TEXTS:
            print(line(text), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline()) == tagger.tag([text])[0].to_json()
        watchdog.cancel()
    assert process.returncode == 0


def test_a_spacy_pipeline_gets_the_mentions(demo, tagger):
    spacy = pytest.importorskip("spacy", reason="spaCy is an extra")
    pytest.importorskip("pipelines.spacy_component")
    nlp = spacy.blank("zh")
    nlp.add_pipe("evertag", config={"model": str(demo.relics.paths.champion)})
    found = [
        [(one.start_char, one.end_char, one.label_) for one in doc.ents] for doc in (*nlp.pipe(TEXTS), nlp(TEXTS[0]))
    ]
    assert found == [[span[:3] for span in record.spans] for record in tagger.tag([*TEXTS, TEXTS[0]])]
