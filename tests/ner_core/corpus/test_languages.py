import random
import unicodedata

import pytest

from ner_core.corpus.languages import LANGUAGES, language_code
from ner_core.corpus.pool import MAX_CHARACTERS, filter_reason
from ner_core.corpus.records import Record, Span
from ner_core.corpus.segmentation import Segmenter
from ner_core.corpus.splitting import sentence_bounds
from ner_core.corpus.units import text_keys, units_of
from ner_core.errors import EvertagError
from ner_core.formats.conll import write_conll
from ner_core.formats.labels import read_labels
from ner_core.formats.text_files import read_text
from ner_core.results.linking.linker import Mention
from ner_core.results.linking.own_table import OwnTable
from ner_core.results.linking.people import People
from ner_core.stages.config import TrackConfig

SENTENCES = {
    "en": "The international committee met in Geneva on Monday.",
    "de": "Die Bundesverfassungsrichter tagen heute in Köln.",
    "is": "Guðrún býr á Ísafirði með börnunum.",
    "ru": "Анна Петрова живёт в Москве уже давно.",
    "el": "Ο Νίκος μένει στην Αθήνα εδώ και χρόνια.",
    "ar": "زار مُحَمَّد مدينة القاهرة يوم الخميس.",
    "he": "דוד גר בירושלים כבר שנים רבות.",
    "hi": "राम दिल्ली में कई साल से रहता है।",
    "th": "สมชายอาศัยอยู่ที่กรุงเทพ มาหลายปีแล้ว",
    "ja": "山田さんはガラス工場で働いています。",
    "ko": "김민수는 서울에서 오래 살았습니다.",
}


def units(text, lang):
    found = units_of([text], lang)
    return [text[start:end] for start, end in zip(found.starts, found.ends, strict=True)]


@pytest.mark.parametrize(
    ("lang", "expected"),
    [
        ("en", ["Anne", "'", "s", "2nd", "café", "北", "京"]),
        ("hi", ["राम", "दिल्ली", "में", "।"]),
        ("ar", ["زار", "مُحَمَّد", "؟"]),
        ("th", ["ที่", "นี่", "น้ำ"]),
        ("ko", ["서", "울", "에"]),
    ],
)
def test_a_unit_is_a_word_or_a_character_with_all_its_marks(lang, expected):
    assert units((" " if LANGUAGES[lang].spaced else "").join(expected), lang) == expected


@pytest.mark.parametrize(
    ("lang", "words"),
    [
        ("es", "término terminó termino"),
        ("fr", "pèche peché"),
        ("is", "ða đa da"),
        ("hi", "दिल दाल दल दलि"),
        ("ar", "عَلَم عِلْم علم"),
        ("th", "ป่า ป้า ปา"),
        ("ja", "か が"),
    ],
)
def test_marks_and_their_places_tell_words_apart(lang, words):
    assert len(set(text_keys(words.split(), lang))) == len(words.split())


@pytest.mark.parametrize(
    ("lang", "spellings"),
    [("en", ["O'Neil", "O’NEIL"]), ("el", ["Νίκος", "ΝΊΚΟΣ"]), ("ja", ["ガス", "ｶﾞｽ"]), ("vi", ["Ðoà", "đòa"])],
)
def test_spellings_of_one_name_share_a_key(lang, spellings):
    assert len(set(text_keys(spellings, lang))) == 1


@pytest.mark.parametrize(("lang", "text"), SENTENCES.items())
def test_an_ordinary_sentence_is_learned_from_in_any_spelling(lang, text):
    language, decomposed = LANGUAGES[lang], unicodedata.normalize("NFD", text)
    (words,) = Segmenter(lang).segment([decomposed])
    assert list(words.ends) == units_of([decomposed], lang).ends.tolist()
    assert filter_reason(decomposed, lang, words) is None
    assert filter_reason("12 4 4 0 17 9 3 1 28 14", lang) == "too_short"
    assert language.is_prose(text) and not language.is_prose('<div class="menu">')
    spoiled = [spoil(text) for spoil, _ in language.hasty_spellings]
    assert len(set(text_keys([text, decomposed, *spoiled], lang))) == 1


@pytest.mark.parametrize(
    ("lang", "marked"),
    [
        ("en", 'Dr. J. R. Hale of Acme Inc. in St. Louis left.| "Why?" she asked.| He said "Go."| It cost $3.50.'),
        ("en", "The U.S. Army sold it to Acme Inc.| The price (see Fig. 2) fell on Jan. 5.| He said no.| Two left."),
        ("en", "J. A. Smith is at example.com now.|\nA heading|\nIt was in 1999.| 40 came."),
        ("de", "Am 3. Oktober kam Dr. Weiß, z.B. mit Anna.| „Wer kam?“| Niemand."),
        ("ru", "А. С. Пушкин жил в г. Москве.| Он писал."),
        ("hi", "राम आया।| वह गया।"),
        ("ar", "وصل د. أحمد أمس.| هل رأيته؟| نعم."),
        ("ka", "ის მოვიდა.| ის წავიდა."),
        ("ja", "「来た。」|彼は帰った！|本当？"),
        ("ko", "그는 왔다.| 값은 3.5배다."),
        ("th", "ด.ช. สมชาย มาแล้ว"),
    ],
)
def test_sentences_end_at_the_scripts_stops(lang, marked):
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in sentence_bounds(text, lang)] == [s.strip() for s in marked.split("|")]


def test_a_paragraph_with_no_stop_is_cut_at_spaces_to_fit_the_pool():
    text = " ".join([SENTENCES["th"]] * 200)
    sentences = [text[start:end] for start, end in sentence_bounds(text, "th")]
    assert " ".join(sentences) == text and max(map(len, sentences)) <= MAX_CHARACTERS


@pytest.mark.parametrize("lang", SENTENCES)
def test_splitting_loses_nothing(lang):
    dice, parts = random.Random(0), [*SENTENCES[lang].split(), *".!?。\"'”)\n \u200b", "Mr.", "x" * 900]
    for _ in range(50):
        text = "".join(dice.choices(parts, k=dice.randrange(30)))
        assert "".join("".join(text[a:b] for a, b in sentence_bounds(text, lang)).split()) == "".join(text.split())


@pytest.mark.parametrize("lang", [lang for lang in SENTENCES if LANGUAGES[lang].code_pages])
def test_a_file_is_read_in_utf8_or_the_languages_code_page(lang, tmp_path):
    text = f"{SENTENCES[lang]}\n" * 3
    for encoding in ("utf-8", *LANGUAGES[lang].code_pages):
        (tmp_path / "a.txt").write_text(text, encoding)
        assert read_text(tmp_path / "a.txt", lang) == text


@pytest.mark.parametrize("lang", ["en", "zh", "ja", "ko"])
def test_utf8_may_begin_with_much_ascii(lang, tmp_path):
    (tmp_path / "a.txt").write_text(text := f"{SENTENCES['en']}\n" * 2000 + "A café.", "utf-8")
    assert read_text(tmp_path / "a.txt", lang) == text


def test_a_bad_byte_does_not_make_utf8_a_code_page(tmp_path):
    (tmp_path / "a.txt").write_bytes(f"{SENTENCES['de']}\n".encode() * 20 + b"K\xf6ln\n")
    with pytest.raises(EvertagError, match="line 21"):
        read_text(tmp_path / "a.txt", "de")


@pytest.mark.parametrize(("lang", "text"), SENTENCES.items())
def test_columns_keep_every_unit(lang, text, tmp_path):
    name = text.split()[0]
    (tmp_path / "a.conll").write_text(
        "".join(write_conll([Record(text, [Span(0, len(name), "X", name)])], "bio", lang))
    )
    (record,) = read_labels(tmp_path / "a.conll", lang)
    assert units(record.text, lang) == units(text, lang) and record.spans[0].text == name


def test_korean_words_in_columns_stay_apart(tmp_path):
    (tmp_path / "a.conll").write_text("서울 B-LOC\n시청 I-LOC\n앞에서 O\n")
    assert read_labels(tmp_path / "a.conll", "ko")[0].text == "서울 시청 앞에서"


@pytest.mark.parametrize(
    ("lang", "names", "people"),
    [
        ("en", ["Dr. Helen Marsh", "Ms Marsh", "Helen"], ["helen marsh"] * 3),
        ("hi", ["राम शर्मा", "शर्मा", "शर्मी"], ["राम शर्मा", "राम शर्मा", "शर्मी"]),
        ("es", ["Ana Marín", "Márin"], ["ana marín", "márin"]),
    ],
)
def test_short_forms_go_to_the_full_name(lang, names, people):
    assert [link.entity.id for link in People(LANGUAGES[lang]).link(list(map(Mention, names)))] == people


def test_a_table_tells_names_apart_by_their_vowel_signs(tmp_path):
    (tmp_path / "a.csv").write_text("id,name\n1,पुरी\n2,पारा\n")
    assert OwnTable(tmp_path / "a.csv", "hi").link_alone("पारा").entity.id == "2"


def test_a_code_is_one_of_iso_639_1():
    assert all(language.code == code for code, language in LANGUAGES.items()) and len(LANGUAGES) == 184
    assert language_code("EN") == "en"
    assert TrackConfig.checked(language=False, recipe="fast").language == "no"  # as YAML reads `language: no`
    with pytest.raises(EvertagError, match="'jp' is no language code"):
        TrackConfig.checked(language="jp", recipe="fast")
