"""What tagging does about text as it comes: debris, other spellings, and a name that a document repeats."""

import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core import Record, Span, Tagger
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.languages.spellings import without_accents
from ner_core.corpus.phrases import Matches
from ner_core.corpus.units import text_keys, units_of
from ner_core.learn.calibration import cut_offs_by_rate, fitted_cut_offs, is_like_running_text
from ner_core.learn.evaluation import evaluate
from ner_core.tagging.debris import Debris, in_markup
from ner_core.tagging.mentions import Found
from ner_core.tagging.variants import Variants


@pytest.fixture(scope="module")
def taggers(learner):
    return {lang: Tagger.load(learner("fast", lang).ensure("candidate").path) for lang in ("zh", "vi")}


def labelled(text, mention):
    return Record(text, [Span(text.index(mention), text.index(mention) + len(mention), "X", mention)])


def is_foreign(debris, text, mention, lang):
    units, (span,) = units_of(["", text], lang), labelled(text, mention).spans
    found = Matches(*units.locate(np.array([1]), np.array([span.start]), np.array([span.end])), np.array([0]))
    return debris.foreign(units, found).item()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<font face="Name">', True),
        ("<P class=Name>", True),
        ("</Name>", True),
        ("p {font-family: Name}", True),
        ("https://example.org/Name", True),
        ("<b>Name</b>&nbsp;", False),
        ("1 < Name > 2", False),
        ("<Name>", False),
        ("R&D; Name", False),
    ],
)
def test_markup_is_told_from_text(text, expected):
    start = np.array([text.index("Name")])
    assert in_markup(text, start, start + 4).item() is expected


def test_a_mention_in_markup_is_not_given(taggers, starter_inputs):
    text = next(one.text for one in taggers["vi"].tag(one.text for one in starter_inputs["vi"].gold) if one.spans)
    marked = [f'<img alt=" {text} ">']
    assert replace(taggers["vi"], debris=None).tag(marked)[0].spans
    assert not taggers["vi"].tag(marked)[0].spans


def test_the_labels_say_what_is_debris():
    relics = [labelled("藏于故宫。", "故宫")]
    assert is_foreign(Debris.unlike(relics, "zh"), "藏于Normal", "Normal", "zh")
    assert not is_foreign(Debris.unlike(relics, "zh"), "藏于M50馆", "M50馆", "zh")
    assert not is_foreign(Debris.unlike([*relics, labelled("任职IBM", "IBM")], "zh"), "藏于Normal", "Normal", "zh")
    assert is_foreign(Debris.unlike([*relics * 300, labelled("任职IBM", "IBM")], "zh"), "藏于Normal", "Normal", "zh")
    assert Debris.unlike(relics, "zh").markup
    assert not Debris.unlike([labelled("见http://a.example", "http://a.example")], "zh").markup


def test_another_language_is_known_only_from_enough_labels():
    native, english = "Ông Nam đã đến thăm một trường học ở đây", "Then Nam went to see a school in the town"
    few, enough = (Debris.unlike([labelled(native, "Nam")] * count, "vi") for count in (1, 9))
    assert is_foreign(enough, english, "Nam", "vi")
    assert not is_foreign(few, english, "Nam", "vi")
    assert not any(is_foreign(enough, text, "Nam", "vi") for text in (native, without_accents(native), "Nam went"))


def test_traditional_characters_give_the_mentions_of_simplified_ones_as_typed(taggers):
    simple, traditional = taggers["zh"].tag(["东汉铜奔马现藏甘肃省博物馆。", "東漢銅奔馬現藏甘肅省博物館。"])
    assert simple.spans
    assert traditional.spans == [one._replace(text=traditional.text[one.start : one.end]) for one in simple.spans]


def test_labels_in_traditional_characters_are_left_in_them():
    assert Variants.suiting([Record("東漢銅奔馬現藏甘肅省博物館。")], "zh") is None
    respelled = Variants.suiting([Record("东汉")], "zh").respelled([Record(""), Record("𠮷乾隆"), Record("\ud800東漢")])
    assert [record.text for record in respelled] == ["", "𠮷乾隆", "\ud800东汉"]


@given(st.text() | st.text("İßẞŉĐậà\u0301 "))
def test_a_hasty_spelling_keeps_every_offset(text):
    assert all(len(spoil(text)) == len(text) for spoil, _ in LANGUAGES["vi"].hasty_spellings)


def test_accents_go_from_composed_and_decomposed_text():
    texts = [without_accents(unicodedata.normalize(form, "Đà Nẵng đẹp")) for form in ("NFC", "NFD")]
    assert len(set(text_keys([*texts, "Da Nang dep"], "vi"))) == 1


@pytest.mark.parametrize("spoil", [str.lower, str.upper, without_accents])
def test_hasty_vietnamese_is_still_read(taggers, starter_inputs, spoil):
    dev = starter_inputs["vi"].held_out
    spoiled = [replace(record, text=spoil(record.text)) for record in dev]
    assert evaluate(taggers["vi"], spoiled).f1 > evaluate(taggers["vi"], dev).f1 - 0.2


def test_a_doubted_name_takes_its_documents_type_and_a_sure_one_keeps_its_own():
    place, person, club = range(3)
    said = [(7, place, 0.99), (7, place, 0.99), (7, person, 0.6), (7, club, 0.98), (7, person, 0.6), (8, person, 0.6)]
    documents, labels, scores = map(np.array, zip(*said, strict=True))
    found = Found(5 * np.arange(6), 5 * np.arange(6) + 4, labels, scores)
    settled = found.with_one_type_a_name("Kiev Kiev Kiev Kiev Ivan Kiev", documents)
    assert settled.labels.tolist() == [place, place, place, club, person, person]


def test_a_type_that_is_rarer_in_the_text_than_in_the_labels_needs_a_higher_score():
    in_labels, in_text = dict.fromkeys("abcd", 0.03), {"a": 0.03, "b": 0.01, "c": 0.09}
    assert cut_offs_by_rate(in_labels, in_text, 0.5) == {"a": 0.5, "b": 0.75, "c": 0.5, "d": 0.9}
    rich = [labelled("0123456789", "0")]
    assert is_like_running_text(rich, {"X": 0.1})
    assert not is_like_running_text(rich, {"X": 0.03})


def test_a_cut_off_rises_where_dev_shows_the_doubted_mentions_to_be_wrong(taggers, starter_inputs):
    tagger = replace(taggers["zh"], temperature=2, cut_offs=dict.fromkeys(taggers["zh"].labels, 0.1))
    tagged = tagger.tag(record.text for record in starter_inputs["zh"].unlabelled)
    dev = [replace(record, spans=[span for span in record.spans if span.score >= 0.7]) for record in tagged]
    assert fitted_cut_offs(tagger, tagged) == tagger.cut_offs
    assert fitted_cut_offs(tagger, dev)["CRN"] == 0.7
