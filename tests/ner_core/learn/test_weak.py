import random

import pytest

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.records import Entry
from ner_core.learn.weak import RELIC_LABELS, weak_labels
from ner_core.tagging.tags import UNKNOWN

ENTRIES = {
    "relic": ["青花瓶", "彩陶双耳罐", "双耳罐", "仇英赤壁图卷", "碗"],
    "dynasty": ["唐", "明"],
    "museum": ["甲县博物馆"],
}
DICTIONARY = Dictionary.build([Entry(text, type) for type, texts in ENTRIES.items() for text in texts], "zh")


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("这件青花瓶现藏甲县博物馆。", {}, ["CRN 青花瓶", "MC 甲县博物馆"]),
        ("此青花双耳罐很大。", {}, []),  # only the end of a longer name is an entry
        ("碗，明，釉色透明。", {}, ["CRD 明"]),
        ("唐代晚期青花瓶", {}, ["CRD 唐代晚期", "CRN 青花瓶"]),
        ("《赤壁图》卷见于《石渠宝笈》。", {}, ["CRN 赤壁图"]),
        ("1976年在河南安阳出土，另一件出土于陕西省西安市。", {}, ["UL 河南安阳", "UL 陕西省西安市"]),
        ("玉龙作于西汉时期。", {"name": "玉龙", "dynasty": "汉·西汉"}, ["CRN 玉龙", "CRD 西汉时期"]),
    ],
)
def test_only_matches_with_plain_edges_are_mentions(text, fields, expected):
    (record,) = weak_labels([text], [fields], DICTIONARY, RELIC_LABELS | {"name": "CRN"}, "zh")
    assert [f"{span.label} {span.text}" for span in record.spans if span.label != UNKNOWN] == expected
    assert all(text[span.start : span.end] == span.text for span in record.spans)


def test_what_may_be_an_unlisted_name_is_unknown_and_other_text_is_outside():
    (record,) = weak_labels(["此青花双耳罐很大。"], [{}], DICTIONARY, RELIC_LABELS, "zh")
    assert [(span.label, span.text) for span in record.spans] == [(UNKNOWN, "青花双耳罐")]


def mentions(record):
    return [f"{span.label} {span.text}" for span in record.spans if span.label != UNKNOWN]


@pytest.fixture(scope="module")
def english():
    """Labels some sentences amid a text in which all drugs end in -mycin, and all people have capitals."""
    dice = random.Random(0)
    stems = sorted({"".join(dice.choices(["ba", "ko", "li", "nu", "re", "so", "ta", "vi"], k=3)) for _ in range(90)})
    drugs, people = [f"{stem}mycin" for stem in stems[::2]], [stem.title() for stem in stems[1::2]]
    entries = [Entry(text, "drug") for text in (*drugs, "nitric oxide", "acute mycin")]
    dictionary = Dictionary.build(entries + [Entry(text, "person") for text in (*people, "Bill")], "en")
    text = [f"We heard that {person} was given {drug} at noon." for person, drug in zip(people, drugs, strict=False)]

    def labelled(*texts, fields=None):
        labels = {"drug": "DRUG", "person": "PER", "dynasty": "ERA"}
        return weak_labels([*texts, *text], [fields or {}] * (len(texts) + len(text)), dictionary, labels, "en")

    return labelled


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["She was given erythromycin at noon."], ["DRUG erythromycin"]),
        (["We heard that Bill paid the bill."], ["PER Bill"]),
        (["There was no rise in NO.", "We used nitric oxide (NO)."], ["DRUG NO"]),
        (["She was given mycin at noon."], []),  # the dictionary has the word, but only in a longer name
    ],
)
def test_words_like_the_entries_are_mentions_too(english, texts, expected):
    assert mentions(english(*texts)[0]) == expected


def test_ordinary_words_are_outside_and_a_field_matches_whole_words(english):
    assert english("We heard that at noon.")[0].spans == []
    assert mentions(english("Ming wares mingle in Mingo.", fields={"dynasty": "Ming"})[0]) == ["ERA Ming"]


@pytest.mark.parametrize(
    ("lang", "text", "name"),
    [
        ("hi", "वह दिल्ली में रहता है।", "दिल्ली"),
        ("ja", "これは平安時代の皿だ。", "平安"),
        ("ko", "그는 서울에 산다.", "서울"),
        ("vi", "Tôi ở Hà Nội.", "Hà Nội"),
    ],
)
def test_a_dictionary_of_one_entry_labels_any_script(lang, text, name):
    given = Dictionary.build([Entry(name, "dynasty")], lang), {"dynasty": "X"}, lang
    assert list(map(mentions, weak_labels([text, ""], [{}, {}], *given))) == [[f"X {name}"], []]
    assert weak_labels([], [], *given) == []
