import gzip

import pytest

from ner_core.errors import EvertagError
from ner_core.formats import limits
from ner_core.formats.text_files import read_lines, read_text

TEXT = "商代𠮷字铜镜，出土于北京。\n\n现藏首都博物馆。\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "gb18030")],
)
def test_every_saving_gives_the_same_text(save, mark, encoding, line_end):
    assert read_text(save("a.txt", mark + TEXT.replace("\n", line_end), encoding)) == TEXT


@pytest.mark.parametrize(
    "text", ["光绪通宝（当十）（机制）", "故宫", "★☆※→←↑↓≠≤", "\x1b[0m故宫", "故宫\ufffd\ufffd", ""]
)
def test_utf8_is_never_taken_for_gbk(save, text):
    assert read_text(save("a.txt", text), "zh") == text


@pytest.mark.parametrize("padding", range(4))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_a_block_may_end_inside_a_character(save, encoding, padding):
    lines = ["a" * padding + "𠮷字铜镜" * 7_500, *["𠮷字铜镜"] * 9_000]
    assert list(read_lines(save("a.txt", "\r\n".join(lines), encoding), "zh")) == lines


def test_only_line_ends_divide_lines(save):
    assert list(read_lines(save("a.txt", "a\u2028b\x0cc\x85d\n\ne"))) == ["a\u2028b\x0cc\x85d", "", "e"]


def test_gzip_is_unpacked_and_a_cut_one_is_refused(save):
    packed = gzip.compress(TEXT.encode())
    assert read_text(save("a.txt.gz", packed)) == TEXT
    with pytest.raises(EvertagError, match="cannot be read"):
        read_text(save("b.txt.gz", packed[:-6]))


@pytest.mark.parametrize(
    ("content", "lang"),
    [
        ("Hà Nam".encode("cp1258"), "vi"),
        ("Die Bürger in Köln hören".encode("cp1252"), "zh"),
        ("這是一個大型的青銅器，出土於河南。".encode("big5"), "zh"),
        (b"PK\x03\x04\x00\x00\x08\x00", "zh"),
    ],
)
def test_other_encodings_are_refused_not_garbled(save, content, lang):
    with pytest.raises(EvertagError, match="Save it as UTF-8"):
        read_text(save("a.txt", content), lang)


@pytest.mark.parametrize(
    ("content", "lang", "cause"),
    [
        ("Hà Nam".encode("cp1258"), "vi", "Latin code page"),
        ("Hà Nội ".encode() + b"\xf0\x9f\x98\n", "vi", "half of a character"),
        ("铜鼎出土。".encode() + b"\xed\xa0\xbd\n", "zh", "half of a character"),
        ("铜鼎出土".encode() + b"\xf0\x9f\n", "zh", "half of a character"),
        ("铜鼎\ud83d出土".encode("utf-16", "surrogatepass"), "zh", "half of a character"),
    ],
)
def test_the_cause_is_named(save, content, lang, cause):
    with pytest.raises(EvertagError, match=cause):
        read_text(save("a.txt", content), lang)


@pytest.mark.parametrize(("text", "encoding"), [("Hà Nam", "cp1258"), ("青銅器", "big5"), ("故宫", "utf-16-le")])
def test_a_named_encoding_is_used(save, text, encoding):
    assert read_text(save("a.txt", text, encoding), "zh", encoding) == text


@pytest.mark.parametrize("good_lines", [2, 20_000])
def test_a_bad_byte_is_named_by_its_line(save, good_lines):
    with pytest.raises(EvertagError, match=f"line {good_lines + 1}:"):
        read_text(save("a.txt", "Hà Nội\n".encode() * good_lines + b"\xff\n"), "vi")


def test_size_limits(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD", 100_000)
    monkeypatch.setattr(limits, "MAX_WHOLE_FILE", 150_000)
    many_lines = save("a.txt", ("a" * 999 + "\n") * 200)
    assert sum(1 for _ in read_lines(many_lines)) == 200
    with pytest.raises(EvertagError, match="150,000 characters"):
        read_text(many_lines)
    with pytest.raises(EvertagError, match="line 2 is past the length limit"):
        list(read_lines(save("b.txt", "a\n" + "a" * 100_001)))
