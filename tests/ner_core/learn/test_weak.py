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
