from hypothesis import given
from hypothesis import strategies as st

from ner_core import Record, Span
from ner_core.corpus.units import units_of
from ner_core.tagging.tags import FREE, UNKNOWN, Tagset

TAGSET = Tagset(("A", "B"))


def tags_of(records, lang="vi"):
    return TAGSET.encode(records, units_of([record.text for record in records], lang)).tolist()


@given(st.lists(st.lists(st.tuples(st.integers(1, 4), st.sampled_from([None, "A", "B"])), max_size=5), max_size=4))
def test_spans_survive_becoming_tags(layouts):
    records = []
    for layout in layouts:
        text, spans = "", []
        for size, label in layout:
            if label:
                spans.append(Span(len(text), len(text) + size, label, "鼎" * size))
            text += "鼎" * size
        records.append(Record(text, spans))
    units = units_of([record.text for record in records], "zh")
    found = [
        (units.owners[start], units.starts[start], units.ends[end - 1], TAGSET.labels[label])
        for start, end, label in zip(*TAGSET.decode(TAGSET.encode(records, units)), strict=True)
    ]
    assert found == [(owner, *span[:3]) for owner, record in enumerate(records) for span in record.spans]


def test_spans_that_cut_a_syllable_still_give_legal_tags():
    assert tags_of([Record("ởHà NộiAn đi", [Span(1, 7, "A", "Hà Nội"), Span(7, 9, "B", "An")])]) == [1, 3, 0]


def test_an_unknown_stretch_is_left_free():
    assert tags_of([Record("a b c d", [Span(0, 3, UNKNOWN, "a b"), Span(4, 5, "B", "c")])]) == [FREE, FREE, 8, 0]
