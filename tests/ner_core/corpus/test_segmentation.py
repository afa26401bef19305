import os
import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.records import Entry
from ner_core.corpus.segmentation import Segmenter, SegmenterConfig
from ner_core.errors import EvertagError

VIETNAMESE = [
    "Bác sĩ Trần Thị Hòa ở Thanh Hóa nói bệnh nhân sẽ về Đà Nẵng ngày 2/9/2024.",
    "UBND TP.HCM chi 1.250,5 tỷ đồng (tăng 7%) cho R&D, xem dantri.com.vn/xa-hoi hoặc e-mail a@b.vn...",
    "Đội U23 thắng 3-1; huấn luyện viên người H'Mông chuyển sang hạng A. Sau đó ông nghỉ ở hạng B.",
    "Số 12345678901234 và 42 thuộc nghành thuỷ sản :D",
    "Mưa",
    "",
]


def words_of(segmenter, text):
    [words] = segmenter.segment([text])
    return [text[start:end].strip() for start, end in zip([0, *words.ends], words.ends, strict=False)]


def dictionary_of(lang, *names):
    return Dictionary.build([Entry(name, "name") for name in names], lang)


@pytest.fixture
def ltp(shared_data):
    python = Path(os.environ.get("EVERTAG_LTP_PYTHON", Path(__file__).parents[3] / ".venv-ltp" / "bin" / "python"))
    if not python.exists():
        pytest.skip("no interpreter with pyltp: run `make ltp`, or set EVERTAG_LTP_PYTHON")
    return SegmenterConfig(shared_data / "ltp" / "cws.model", python)


def test_chinese_words():
    assert words_of(Segmenter("zh"), "\u3000１９７７年，我们在北\u200b京 工作\n") == [
        *("１９７７", "年", "，", "我们", "在", "北\u200b京", "工作")
    ]


def assert_same_as_underthesea(texts):
    import underthesea

    for text, words in zip(texts, Segmenter("vi").segment(texts), strict=True):
        mine = [text[start:end] for start, end in zip([0, *words.ends], words.ends, strict=False)]
        # underthesea respells its words and puts spaces between their tokens.
        respelled = [underthesea.text_normalize(word).replace(" ", "") for word in mine]
        theirs = [(word.replace(" ", ""), pos) for word, pos in underthesea.pos_tag(text)]
        assert list(zip(respelled, words.pos, strict=True)) == theirs


def test_vietnamese_needs_no_torch_and_leaves_underthesea_whole_for_the_host():
    program = """
import sys
from ner_core.corpus.segmentation import Segmenter
def ends():
    return Segmenter("vi").segment(["Tôi ở Hà Nội"])[0].ends
assert ends() == [3, 5, 12]
assert not {"torch", "transformers"} & set(sys.modules)
import underthesea
assert underthesea.pipeline.word_tokenize.word_tokenize("Tôi ở Hà Nội") == ["Tôi", "ở", "Hà Nội"]
assert underthesea.translate and ends() == [3, 5, 12]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_vietnamese_answers_are_underthesea_s():
    assert_same_as_underthesea(VIETNAMESE)


@given(st.lists(st.lists(st.sampled_from(" ".join(VIETNAMESE).split()), max_size=15).map(" ".join), max_size=4))
def test_vietnamese_answers_are_underthesea_s_in_any_batch(texts):
    assert_same_as_underthesea(texts)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: normalize("NFD", text),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: "\ufeff " + text.replace(" ", " \t").replace("nh", "n\u200bh") + "\r\n",
        lambda text: text.replace("Hòa", "Hoà").replace("Hóa", "Hoá").replace("Đ", "Ð"),
    ],
)
def test_other_spellings_give_the_same_words_as_typed(respell):
    segmenter, text = Segmenter("vi"), VIETNAMESE[0]
    clean = words_of(segmenter, text)
    assert "Thanh Hóa" in clean
    assert [word.strip("\ufeff ") for word in words_of(segmenter, respell(text))] == [
        respell(word).strip("\ufeff \r\n") for word in clean
    ]
    assert segmenter.segment([respell(text)])[0].pos == segmenter.segment([text])[0].pos


def test_runs_that_would_stall_underthesea_s_patterns():
    for text in "xem http://" + "." * 200, "a.vn/" + "!?" * 60, "a" * 50_000:
        assert "".join(words_of(Segmenter("vi"), text)).replace(" ", "") == text.replace(" ", "")


def test_entries_are_kept_whole():
    chinese = Segmenter("zh", dictionary=dictionary_of("zh", "兽面纹铜罍", "中华", "明"))
    assert words_of(chinese, "说明兽面纹铜罍属于中华民族") == ["说明", "兽面纹铜罍", "属于", "中华", "民族"]
    vietnamese = Segmenter("vi", dictionary=dictionary_of("vi", "Sở Y tế Thanh Hóa"))
    text = "Ông làm ở Sở Y tế Thanh Hoá."
    assert words_of(vietnamese, text) == ["Ông", "làm", "ở", "Sở Y tế Thanh Hoá", "."]
    assert vietnamese.segment([text])[0].pos[3] == "Np"


ODD_TEXT = st.lists(
    st.sampled_from([*"故宫铜鼎𠮷。.1Ａa \n\xa0\u200b\u0301\ufe0f\0\ud800\u0344\u2000", "Hà", "Nội", "Ho\u0300a"]),
    max_size=12,
).map("".join)


@pytest.mark.parametrize("lang", ["zh", "vi"])
@given(texts=st.lists(ODD_TEXT | st.text(max_size=8), max_size=6))
def test_words_cover_any_text_and_keep_matches_whole(lang, texts):
    dictionary = dictionary_of(lang, "故宫", "宫铜鼎", "Hà Nội", "a.1", "Hòa")
    found = Segmenter(lang, dictionary=dictionary).segment(texts)
    for text, words, matches in zip(texts, found, dictionary.find(texts), strict=True):
        ends = list(words.ends)
        assert ends == sorted(set(ends) - {0}) and len(words.pos) == len(ends)
        assert len(text.rstrip()) <= (ends[-1] if ends else 0) <= len(text)
        assert not any(match.start < end < match.end for match in matches for end in ends)


def test_each_segmenter_has_a_version_of_its_own():
    assert Segmenter("zh").version == Segmenter("zh").version != Segmenter("vi").version


def test_real_pyltp_segments_and_keeps_entries_whole(ltp, shared_data):
    gold = [line.split() for line in (shared_data / "ltp" / "segmented-gold.txt").read_text("utf-8").splitlines()[:50]]
    with Segmenter("zh", ltp, dictionary_of("zh", "兽面纹铜罍")) as segmenter:
        found = [words_of(segmenter, "".join(words)) for words in gold]
        assert "兽面纹铜罍" in words_of(segmenter, "这件兽面纹铜罍\u3000出土于𠮷县。\n")
        assert segmenter.segment(["", " "]) == [([], []), ([], [])]
        assert segmenter.version.startswith("pyltp")
    right = sum(len(set(mine) & set(words)) for mine, words in zip(found, gold, strict=True))
    assert right / sum(len(set(words)) for words in gold) > 0.55
    assert found != [words_of(Segmenter("zh"), "".join(words)) for words in gold]


def test_a_file_that_is_no_model_is_an_error(ltp):
    wrong = SegmenterConfig(Path(__file__), ltp.ltp_python)
    with Segmenter("zh", wrong) as segmenter, pytest.raises(EvertagError, match="could not load"):
        segmenter.segment(["故宫"])


def test_a_dead_worker_is_an_error(ltp):
    with Segmenter("zh", ltp) as segmenter:
        segmenter.segment(["故宫"])
        (worker,) = segmenter._cutter._workers.values()
        worker.process.kill()
        worker.process.wait()
        with pytest.raises(EvertagError, match="stopped with status -9"):
            segmenter.segment(["故宫"])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (SegmenterConfig(Path("absent.model")), "absent.model is not a file"),
        (SegmenterConfig(Path(__file__), Path("/absent/python")), "cannot start"),
        (SegmenterConfig(Path(__file__), Path(sys.executable)), "No module named 'pyltp'"),
    ],
)
def test_a_wrong_setting_is_an_error(config, message):
    with pytest.raises(EvertagError, match=message), Segmenter("zh", config) as segmenter:
        segmenter.segment(["故宫"])
