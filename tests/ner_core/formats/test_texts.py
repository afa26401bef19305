import io
import subprocess
import sys
from itertools import islice

import pytest

from ner_core.errors import EvertagError
from ner_core.formats.texts import read_texts


def texts(path, lang="zh"):
    return [record.text for record in read_texts(path, lang)]


def test_each_line_is_a_record_as_typed(save):
    lines = ["Ba\u0300 Ho\u0300a ", "", "\u3000１９７７年\u200b", "[1] máy bay B-52", "Đội U-23"]
    assert texts(save("a.txt", "\r\n".join(lines) + "\r\n"), "vi") == lines
    assert texts(save("b.txt", "máy bay B-52\nĐội U-23"), "vi") == ["máy bay B-52", "Đội U-23"]


def test_other_keys_are_kept_and_old_spans_are_not(save):
    content = '{"id": 123456789012345678901234, "text": "商", "spans": [7], "n": NaN}\n\n{"正文": null}\n'
    first, second = read_texts(save("a.jsonl", content), "zh")
    assert first.to_json() == {"id": "123456789012345678901234", "n": None, "text": "商", "spans": []}
    assert second.text == ""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "藏 O\n故 B-MC\n宫 E-MC\n"),
        ("a.muc", '藏<ENAMEX TYPE="MC">故宫</ENAMEX>\n'),
        ("a.json", '[{"data": {"text": "藏故宫"}, "annotations": []}]'),
        ("a.csv", "标题行;\nID;Text\n1;藏故宫\n;\n"),
        ("a.txt", "id\ttext\n1\t藏故宫\n"),
        ("a.xlsx", [["清单"], [], ["编号", "正文"], [1, "藏故宫"]]),
        ("a.html", "<title>t</title><nav>首页</nav><p>藏<b>故宫</b></p><script>x</script>"),
    ],
)
def test_label_files_tables_and_pages(save, name, content):
    assert texts(save(name, content)) == ["藏故宫"]


def test_one_column_keeps_its_commas_and_quotes(save):
    assert texts(save("a.csv", 'text\n商, 周，秦\n"汉, ""唐"""\n')) == ["商, 周，秦", '汉, "唐"']
    assert texts(save("a.tsv", 'id\ttext\n1\t"鄂君启"铜节\n')) == ['"鄂君启"铜节']


def test_a_folder_says_where_each_record_is_from(save, tmp_path):
    save("in/news/a.txt", "商\n")
    assert [record.extra for record in read_texts(tmp_path / "in", "zh")] == [{"file": "news/a.txt", "domain": "news"}]


@pytest.mark.parametrize("line", ["藏于故宫\n", '{"text": "藏于故宫"}\n'])
def test_standard_input_streams(monkeypatch, line):
    stream = io.BytesIO(line.encode() * 200_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert [record.text for record in islice(read_texts("-", "zh"), 3)] == ["藏于故宫"] * 3
    assert stream.tell() < 200_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"txt": "b"}', 'line 2 has no "text". Its keys are: txt'),
        ("a.jsonl", '{"text": ["a"]}', "must be text"),
        ("a.csv", "id,words\n1,a\n", "no column named 'text'.*id, words"),
        ("a.csv", "id,text\n1,a, b\n", "line 2 has 3 cells under a header of 2"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: a cell that opens with a double quote"),
        ("a.xlsx", "id,text\n", "is damaged"),
        ("a.parquet", "id,text\n", "is damaged"),
        ("a.xls", "", "Save it as .xlsx"),
    ],
)
def test_bad_input_names_its_cause(save, name, content, message):
    with pytest.raises(EvertagError, match=message):
        texts(save(name, content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(EvertagError, match=r"nothing\.txt does not exist"):
        texts(tmp_path / "nothing.txt")


def test_reading_text_imports_nothing_heavy(save):
    code = "import sys; from ner_core.formats.texts import *; list(read_texts(sys.argv[1], 'zh')); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, save("a.txt", "商")], text=True).split()
    assert not {"pandas", "pyarrow", "openpyxl", "lxml", "bs4", "pydantic", "torch"} & set(loaded)


def test_awkward_offsets_file_comes_as_typed(shared_data):
    path = shared_data / "awkward" / "offsets.txt"
    assert texts(path, "vi") == path.read_bytes().decode().split("\r\n")[:-1]
