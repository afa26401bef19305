import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core import Record, Span
from ner_core.corpus.splitting import sentence_bounds, split_record


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("lang", "marked"),
    [
        ("zh", "他说：“好。”|此鼎高7.1厘米！\n|见《谁来了？》一书"),
        ("vi", "Ông ở TP. Hồ Chí Minh. |PGS.TS. Lê V. An nói: “Tốt.” |Giá 1.000 đồng... rẻ! |Đúng"),
        ("vi", "Ông về Thanh Hoá.|Tuy nhiên VOV.VN đưa tin\n|chị Đ. Hà ở lại"),
    ],
)
def test_sentences_end_where_a_reader_ends_them(lang, marked, form):
    marked = unicodedata.normalize(form, marked)
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in sentence_bounds(text, lang)] == [s.strip() for s in marked.split("|")]


@given(st.text("aB.。 \n!《》”"), st.sampled_from(["zh", "vi"]))
def test_no_character_is_lost(text, lang):
    assert "".join("".join(text[start:end] for start, end in sentence_bounds(text, lang)).split()) == "".join(
        text.split()
    )


def test_a_mention_is_never_cut():
    record = Record("Đến Yahoo! Japan. Gặp Lan.", [Span(4, 16, "ORG", "Yahoo! Japan"), Span(22, 25, "PER", "Lan")])
    first, second = split_record(record, "vi")
    assert (first.text, first.spans) == ("Đến Yahoo! Japan.", [Span(4, 16, "ORG", "Yahoo! Japan")])
    assert (second.text, second.spans) == ("Gặp Lan.", [Span(4, 7, "PER", "Lan")])
