import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core import EvertagError, Span
from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.records import Entry
from ner_core.corpus.units import units_of


@given(st.sets(st.text("铜鼎商", min_size=1, max_size=4)), st.lists(st.text("铜鼎商的", max_size=12), max_size=4))
def test_matches_are_those_of_a_plain_search(words, texts):
    units = units_of(texts, "zh")
    matches = Dictionary.build([Entry(word, "relic") for word in words], "zh").phrases.match(units)
    expected = [
        (offset + start, offset + start + len(word))
        for text, offset in zip(texts, units.bounds, strict=False)
        for word in words
        for start in range(len(text))
        if text.startswith(word, start)
    ]
    assert sorted(zip(matches.starts, matches.ends, strict=True)) == sorted(expected)


def test_a_saved_dictionary_finds_the_longest_entry_in_any_spelling(tmp_path):
    entries = [Entry("Thanh Hóa", "place"), Entry("Sở Y tế Thanh Hóa", "office"), Entry("An", "person")]
    Dictionary.build(entries * 2, "vi").save(tmp_path)
    dictionary = Dictionary.load(tmp_path)
    assert dictionary.counts == {"office": 1, "person": 1, "place": 1}
    assert dictionary.examples()["place"] == ["Thanh Hóa"]
    assert dictionary.find(["Tại sở y tế  Thanh Hoá", "Anh", ""]) == [
        [Span(4, 22, "office", "sở y tế  Thanh Hoá")],
        [],
        [],
    ]


def test_a_column_of_counts_is_not_taken_for_types():
    with pytest.raises(EvertagError, match="more than 32 types"):
        Dictionary.build([Entry("鼎", str(count)) for count in range(40)], "zh")
