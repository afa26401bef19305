import csv
import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.errors import EvertagError
from ner_core.results.names import Names
from ner_core.results.spreadsheet import write_csv

HEADER = "text,label,rule,name\n"


@pytest.fixture
def read(tmp_path):
    def names(text, lang="zh", encoding="utf-8"):
        (tmp_path / "names.csv").write_text(text, encoding)
        return Names.read(tmp_path / "names.csv", lang, ["CRD", "LOC"])

    return names


def test_aliases_follow_chains_and_keep_to_their_type(read):
    names = read("别名表\n\n别名;类型;规范名\n大清;;清代\n清代;crd;清\n", encoding="gbk")
    texts = ["大清", "清代", "清代", "明"]
    listed = names.listed_names(texts, ["CRD", "CRD", "LOC", "CRD"])
    assert [name or text for name, text in zip(listed, texts, strict=True)] == ["清", "清", "清代", "明"]


def test_any_spelling_matches_but_a_common_word_is_not_a_name(read):
    names = read(HEADER + "Anh,loc,Always,\nHoà Bình,LOC,always,\nông,,never,\n", "vi")
    text = unicodedata.normalize("NFD", "Hai anh em rời Hòa Bình sang Anh, gặp Thanh.")
    found = [(unicodedata.normalize("NFC", span.text), span.label) for _, span in names.find([text])]
    assert found == [("Hòa Bình", "LOC"), ("Anh", "LOC")]
    assert names.allowed(["ông", "Hà Nội"], ["LOC", "LOC"]) == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("清代,清\n", "needs a header"),
        (HEADER + "清代,CRD,alwais,\n", "line 2: Unknown rule 'alwais'. Did you mean 'always'"),
        (HEADER + "清代,CDR,,清\n", "line 2: Unknown type 'CDR'"),
        (HEADER + "清代,,always,\n", "needs a label"),
        (HEADER + "清代,CRD,,\n", "needs a name"),
        (HEADER + "清代,CRD,always,\n清代,,never,\n", "line 3: .* another rule already, at .*line 2"),
        (HEADER + "清代,,,清\n清代,,,明\n", "another rule already"),
        (HEADER + "清代,,,清\n清,,,清代\n", "circle"),
        (HEADER + "鼎" * 65 + ",CRD,always,\n", "up to 64"),
    ],
)
def test_a_bad_list_names_its_line(read, text, message):
    with pytest.raises(EvertagError, match=message):
        read(text)


def written(folder, cells):
    write_csv(folder / "out.csv", pa.table({"cell": pa.array(cells, pa.string())}))
    assert (folder / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        return [row[0] for row in csv.reader(stream)][1:]


def test_excel_gets_text_as_text(tmp_path):
    guarded = ["=1+1", " +cmd", "@A1", "-2", "＝1", "007", "1E5", "3-4", "2024年3月", "Mar-12", "TRUE", "1" * 18]
    untouched = ["商代", "12", 'Hà Nội, "cũ"', "1976年", "a-b"]
    assert written(tmp_path, guarded + untouched) == [f"'{cell}" for cell in guarded] + untouched


@given(st.lists(st.text('=+-@ ;,"\n\ra鼎0', min_size=1)))
def test_no_cell_is_a_formula_at_either_separator(tmp_path_factory, cells):
    folder = tmp_path_factory.getbasetemp()
    assert [cell.replace("'", "") for cell in written(folder, cells)] == cells
    for separator in ",;":
        with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
            rows = list(csv.reader(stream, delimiter=separator))
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
