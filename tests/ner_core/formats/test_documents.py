from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ner_core.corpus.records import Document
from ner_core.errors import EvertagError
from ner_core.formats.document_rows import Columns
from ner_core.formats.documents import domains_in, read_documents

COLUMNS = Columns(id="藏品号", text="简介", published="When", fields={"dynasty": "年代"})
HEADER = ["藏品号", "标题", "简介", "when", "年代"]
ROWS = [["007", "铜鼎", "出土于河南,\n现藏故宫。", "2024-03-15", "商"], ["12", "瓷碗", "敞口。", "", ""]]
RIGHT = [
    Document("007", "出土于河南,\n现藏故宫。", "铜鼎", "", date(2024, 3, 15), {"dynasty": "商"}),
    Document("12", "敞口。", "瓷碗"),
]


@pytest.mark.parametrize("separator", ",;\t|")
def test_csv_as_excel_saves_it(save, separator):
    rows = [["馆藏清单", "", "", "", ""], [], HEADER, ROWS[0], [""] * 5, HEADER, ROWS[1], ROWS[0]]
    content = "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows).replace("\n", "\r\n")
    assert list(read_documents(save("a.csv", content, "gbk"), "zh", COLUMNS)) == RIGHT


def test_workbook_json_and_parquet(save, tmp_path):
    typed = [[*ROWS[0][:3], datetime(2024, 3, 15, 9), "商"], [12.0, "瓷碗", "敞口。", None, None]]
    objects = [{name: cell for name, cell in zip(HEADER, row, strict=True) if cell} for row in ROWS]
    table = pa.Table.from_pylist(objects).set_column(3, "when", pa.array([date(2024, 3, 15), None]))
    pq.write_table(table, tmp_path / "a.parquet")
    for path in save("a.xlsx", [["清单"], HEADER, *typed]), save("a.jsonl", objects), tmp_path / "a.parquet":
        assert list(read_documents(path, "zh", COLUMNS)) == RIGHT


def dates_of(save, *values):
    path = save("a.jsonl", [{"text": str(number), "date": value} for number, value in enumerate(values)])
    return [document.published for document in read_documents(path, "vi")]


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-15", "2024/3/15 9:30", "2024.3.15", "２０２４年３月１５日", "2024-03-15T23:30:00+07:00", "20240315"),
        *("15/03/2024", "3/15/2024", "15.03.2024", "Thứ sáu, 15/03/2024 - 10:20", "10:20 15/03/2024", "3/15/24"),
        *("ngày 15 tháng 3 năm 2024", "March 15, 2024", "15-Mar-2024", "Fri, 15 Mar 2024 10:20:00 +0700"),
        *(45366, 1710460800, 1710460800000, 20240315),
    ],
)
def test_date_spellings(save, value):
    assert dates_of(save, value) == [date(2024, 3, 15)]


def test_the_column_settles_day_and_month(save):
    assert dates_of(save, "01/02/2024", "25/12/2024", "N/A") == [date(2024, 2, 1), date(2024, 12, 25), None]
    assert dates_of(save, "01/02/2024", "12/25/2024")[0] == date(2024, 1, 2)
    for values in ["01/02/2024"], ["01/02/2024", "25/12/2024", "12/25/2024"]:
        with pytest.raises(EvertagError, match=r"line 1: .* could be 2024-01-02 or 2024-02-01"):
            dates_of(save, *values)


@pytest.mark.parametrize("value", ["2024-02-30", "2024", "March 2024", "yesterday"])
def test_no_date_is_made_up(save, value):
    with pytest.raises(EvertagError, match="is no whole date"):
        dates_of(save, value)


def test_ids_stay_when_rows_are_added_and_never_collide(save):
    rows = [{"text": "a"}, {"text": "b", "url": "http://x.test/1"}, {"text": "c", "url": "http://x.test/1"}]
    before = [document.id for document in read_documents(save("a.jsonl", rows), "vi")]
    after = [document.id for document in read_documents(save("a.jsonl", [{"text": "new"}, *rows]), "vi")]
    assert after[1:] == before and len(set(after)) == 4
    with pytest.raises(EvertagError, match=r"line 2: the id '1' already belongs .*line 1"):
        list(read_documents(save("b.jsonl", [{"id": 1, "text": "a"}, {"id": "1", "text": "b"}]), "vi"))


@pytest.mark.parametrize(("name", "content"), [("a.csv", "text,era\na,b\n"), ("a.jsonl", [{"text": "a", "era": "b"}])])
def test_a_mistyped_column_is_named(save, name, content):
    with pytest.raises(EvertagError, match=r"has no 'eera'.*text, era"):
        list(read_documents(save(name, content), "zh", Columns(fields={"dynasty": "eera"})))


def test_rows_of_units_and_totals_are_no_documents(save):
    file = save("a.csv", "id,text,weight\n,,kg\n1,铜鼎,3\n2,,4\n合计,,7\n")
    assert [document.id for document in read_documents(file, "zh")] == ["1", "2"]


def test_a_folder_of_domains(save, tmp_path):
    save("site/news/1.txt", "第一行\r\n第二行\r\n")
    save("site/relics/1.html", "<meta charset=gbk><title>站名</title><h1>铜鼎</h1><p>出土于<b>河南</b></p>", "gbk")
    save("site/relics/1_files/frame.html", "<p>广告</p>")
    save("site/urls/news.txt", "https://x.test/1\n")
    domains = domains_in(tmp_path / "site")
    assert {name: list(read_documents(folder, "zh")) for name, folder in domains.items()} == {
        "news": [Document("news/1.txt", "第一行\n第二行")],
        "relics": [Document("relics/1.html", "出土于河南", "铜鼎")],
    }
    assert domains_in(domains["news"]) == {"news": domains["news"]}
    loose = save("site/more.jsonl.gz", "")
    assert domains_in(loose) == {"more": loose}
    with pytest.raises(EvertagError, match="is in no domain"):
        domains_in(tmp_path / "site")


def test_the_relic_documents(shared_data):
    assert sum(1 for _ in read_documents(shared_data / "relics" / "documents.jsonl.gz", "zh")) == 8145
