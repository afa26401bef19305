import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.corpus.units import NUMERAL, text_keys, units_of


def pieces(text, lang):
    units = units_of([text], lang)
    return [text[start:end] for start, end in zip(units.starts, units.ends, strict=True)]


def test_chinese_units_are_characters_and_vietnamese_ones_syllables():
    assert pieces(" 𠮷字\u200b镜 19", "zh") == ["𠮷", "字", "镜", "1", "9"]
    assert pieces("TP.Hồ  Chí\u200b Minh, U23", "vi") == ["TP", ".", "Hồ", "Chí", "Minh", ",", "U23"]


@pytest.mark.parametrize(
    ("lang", "clean", "typed"),
    [
        ("vi", "Thanh Hóa", "Thanh Hoá"),
        ("vi", "Thúy Nguyễn", unicodedata.normalize("NFD", "Thuý Nguyễn")),
        ("vi", "Đà Nẵng", "Ðà\u00a0 Nẵ\u200bng"),
        ("zh", "1977年,北京平谷", "　１９７７年，北京\u200b平谷"),
    ],
)
def test_spellings_look_the_same_to_the_model(lang, clean, typed):
    first, second = units_of([clean], lang), units_of([typed], lang)
    for column in ("keys", "shapes", "letters"):
        assert getattr(first, column).tolist() == getattr(second, column).tolist()


def test_the_chinese_numerals_are_those_that_stored_models_know():
    """A newer Python may count more characters as numerals, which would change what those models see."""
    ideographs = "".join(map(chr, range(0x4E00, 0xA000)))
    is_numeral = units_of([ideographs], "zh").shapes & NUMERAL > 0
    assert is_numeral.sum() == 54
    assert not is_numeral[ideographs.index("京")]


def test_different_texts_have_different_keys():
    texts = ["ma", "má", "mà", "mả", "mã", "mạ", "am", "mă", "mâ", "m a", "a m", "da", "đa", "", "ăa", "aă"]
    assert len(set(text_keys(texts, "vi").tolist())) == len(texts)


@given(st.lists(st.text(), max_size=5), st.sampled_from(["zh", "vi"]))
def test_a_text_gets_the_same_units_alone_and_in_a_batch(texts, lang):
    batch = units_of(texts, lang)
    for index, text in enumerate(texts):
        alone, own = units_of([text], lang), slice(batch.bounds[index], batch.bounds[index + 1])
        for column in ("starts", "ends", "keys", "shapes"):
            assert getattr(batch, column)[own].tolist() == getattr(alone, column).tolist()
        assert all(piece and not any(map(str.isspace, piece)) for piece in pieces(text, lang))
