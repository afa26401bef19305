"""Headers, bad rows and workbooks."""

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.errors import EvertagError
from ner_core.formats.catalogue import read_entries
from ner_core.formats.columns import ID, TEXT
from ner_core.formats.document_rows import Columns
from ner_core.formats.documents import read_documents
from ner_core.formats.headers import header_index
from ner_core.formats.texts import read_texts


def documents(path, **columns):
    """Each document's id and text, and the messages of the bad rows."""
    accounts = []
    found = [(one.id, one.text) for one in read_documents(path, "zh", Columns(**columns), accounts=accounts)]
    return found, [message for account in accounts for message in account.bad_rows]


@given(
    st.lists(st.lists(st.sampled_from(["正文", "内容", "id", "text", "编号", "7", "鼎", ""]), min_size=3, max_size=3))
)
def test_no_row_takes_the_place_of_the_header(rows):
    head = list(enumerate([["清单", "", ""], ["号", "节", "正文"], *rows], 1))
    assert header_index(head, {*TEXT, *ID}) == 1


def test_a_form_above_the_table_is_no_header(save):
    path = save("a.csv", "收藏单位：,云川馆,填表人：,甲\n藏品名称,年代\n铜鼎,商\n")
    assert set(read_entries(path, "zh")) == {("铜鼎", "relic"), ("商", "dynasty")}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("2,,青玉质,光素", "4 cells under a header of 3"),
        ('2,,"青玉质', "double quote"),
        ("两面光素", "1 cells under a header of 3"),
        ("2,昨天,青玉质", "no whole date"),
        ("1,,青玉质", "already belongs"),
        (b"2,,ok \xf0\x9f", "half of a character"),
        (b"2,,caf\xe9 noir", "Latin code page"),
    ],
)
def test_a_bad_row_costs_only_itself(save, bad, cause):
    rows = ["id,date,text", "1,,铜鼎。", bad, "3,,陶罐。", '4,,"一,\n二"', "5,,玉。"]
    path = save("a.csv", b"\n".join(row if isinstance(row, bytes) else row.encode() for row in rows))
    found, [message] = documents(path)
    assert found == [("1", "铜鼎。"), ("3", "陶罐。"), ("4", "一,\n二"), ("5", "玉。")]
    assert "a.csv, line 3" in message and cause in message
    with pytest.raises(EvertagError, match=cause):
        list(read_documents(path, "zh"))


@pytest.mark.parametrize("bad", ['{"id": 2, "text": "青', '{"id": 2}', '{"text": "\\ud83d"}', "[]", '{"text": {}}'])
def test_a_bad_json_line_costs_only_itself(save, bad):
    found, [message] = documents(save("a.jsonl", f'{{"id": 1, "text": "鼎"}}\n{bad}\n{{"id": 3, "text": "罐"}}\n'))
    assert found == [("1", "鼎"), ("3", "罐")] and "line 2" in message


def test_a_bad_text_file_costs_only_itself(save, tmp_path):
    save("set/a.txt", "鼎")
    save("set/b.pdf", b"%PDF\0\0\xff")
    found, [message] = documents(tmp_path / "set")
    assert found == [("set/a.txt", "鼎")] and "b.pdf: this is not a text file" in message


def test_a_source_whose_rows_are_mostly_bad_is_refused(save):
    with pytest.raises(EvertagError, match=r"(?s)Most rows .*line 2.*line 3"):
        documents(save("a.csv", "id,text\n1,a,b\n2,c,d\n3,e\n"))


def test_rows_that_differ_in_any_column_are_different_documents(save):
    alone, _ = documents(save("a.csv", "规格,text\n大,无简介\n"))
    found, bad = documents(save("a.csv", "规格,text\n大,无简介\n小,无简介\n大,无简介\n"))
    assert len(dict(found)) == 2 and found[:1] == alone and not bad


def test_what_is_configured_beats_the_usual_names(save):
    path = save("a.csv", "内容,正文,日期\n甲,乙,清乾隆\n")
    [document] = read_documents(path, "zh", Columns(title="正文", fields={"era": "日期"}))
    assert (document.title, document.text, document.fields) == ("乙", "甲", {"era": "清乾隆"})


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "text,简介\n甲,乙\n"), ("a.txt", "text,简介\n甲,乙\n"), ("a.jsonl", [{"text": "甲", "简介": "乙"}])],
)
def test_the_column_to_tag_can_be_named(save, name, content):
    [record] = read_texts(save(name, content), "zh", column="简介")
    assert (record.text, record.extra) == ("乙", {"text.1": "甲"})
    with pytest.raises(EvertagError, match="说明"):
        list(read_texts(save(name, content), "zh", column="说明"))


def workbook(path, rows, merged=(), formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    for cell, number_format in formats:
        book.active[cell].number_format = number_format
    book.save(path)
    return path


def test_merged_cells_reach_each_of_their_rows(tmp_path):
    rows = [
        ["清单"],
        ["正文", "尺寸", None, "年代"],
        [None, "长", "宽"],
        ["鼎", 1, 2, "商"],
        ["爵", 3, 4],
        ["碗", 5, 6],
    ]
    path = workbook(tmp_path / "a.xlsx", rows, ["A1:D1", "A2:A3", "B2:C2", "D2:D3", "D4:D5"])
    assert [(r.text, r.extra["年代"]) for r in read_texts(path, "zh")] == [("鼎", "商"), ("爵", "商"), ("碗", "")]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (7, "0000", "0007"),
        (12345, "0000", "12345"),
        (7, '"故"000', "故007"),
        (1207, r"000\-00", "012-07"),
        (7.1, "0.00_ ", "7.10"),
        (0.25, "0%", "25%"),
        (7.0, "General", "7"),
    ],
)
def test_numbers_as_excel_shows_them(tmp_path, value, number_format, shown):
    path = workbook(tmp_path / "a.xlsx", [["id", "text"], [value, "鼎"]], formats=[("A2", number_format)])
    assert documents(path) == ([(shown, "鼎")], [])


def test_a_formula_with_no_value_is_named_where_it_is_read(tmp_path):
    rows = [["id", "text", "sum"], [1, "鼎", "=1+1"], [2, '=B2&"盖"'], [3, "罐"]]
    found, [message] = documents(workbook(tmp_path / "a.xlsx", rows))
    assert found == [("1", "鼎"), ("3", "罐")]
    assert "the cell B3 holds a formula with no stored value" in message


def test_a_cover_sheet_gives_no_entries(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["请勿外传"])
    for name, rows in {"说明": [["收藏单位", "云川馆"], ["编者", "甲"]], "表": [["藏品名称"], ["铜鼎"]]}.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert list(read_entries(tmp_path / "a.xlsx", "zh")) == [("铜鼎", "relic")]
