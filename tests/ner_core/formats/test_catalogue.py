import pytest

from ner_core.errors import EvertagError
from ner_core.formats.catalogue import entries_of_row, read_entries

RIGHT = {("铜罍", "relic"), ("银盒, 附盖", "relic"), ("商", "dynasty"), ("唐", "dynasty"), ("示例市博物馆", "museum")}
ROWS = [["铜罍", "商(前1600~前1046)", "示例市博物馆"], ["银盒, 附盖", "唐（618~907）", ""]]


def entries(path, type=None):
    return set(read_entries(path, "zh", type))


@pytest.mark.parametrize(
    "header",
    [["藏品名称", "年代", "所属博物馆"], [" Name", "DYNASTY ", "Museum"], ["crName", "ccrAgeName", "collectionName"]],
)
def test_catalogues_as_people_save_them(save, header):
    rows = [["馆藏文物清单", "", ""], header, ROWS[0], ["", "", ""], ROWS[1]]
    for name, separator, encoding in ("a.csv", ",", "gbk"), ("b.csv", ";", "utf-8-sig"), ("c.txt", "\t", "utf-16"):
        lines = (separator.join(f'"{cell}"' if "," in cell else cell for cell in row) for row in rows)
        assert entries(save(name, "\r\n".join(lines), encoding)) == RIGHT
    assert entries(save("a.xlsx", rows)) == RIGHT
    assert entries(save("a.jsonl", [dict(zip(header, row, strict=True)) for row in ROWS])) == RIGHT


@pytest.mark.parametrize(
    ("era", "names"),
    [
        ("三国·魏(220~265)", ["三国·魏", "三国", "魏"]),
        ("五代.后周", ["五代.后周", "五代", "后周"]),
        ("中国历史学年代,周,西周", ["周", "西周"]),
        ("中国历史学年代>宋(960~1279)>北宋", ["宋", "北宋"]),
        ("宋-清", ["宋-清", "宋", "清"]),
        ("年代不详", []),
        ("1949.3", []),
        (None, []),
    ],
)
def test_eras(era, names):
    assert list(entries_of_row("", era, None)) == [(name, "dynasty") for name in names]


def test_a_museum_is_known_by_each_of_its_names():
    listed = "甲市博物馆（原甲县文物馆、乙陈列馆分馆）"
    assert [entry.text for entry in entries_of_row("", "", listed)] == [
        listed,
        "甲市博物馆",
        "甲县文物馆",
        "乙陈列馆分馆",
    ]


@pytest.mark.parametrize(
    ("name", "content", "right"),
    [
        ("Museums.txt", "# 名单\n故宫\n\n 首博 \n", {"故宫": "museum", "首博": "museum"}),
        (
            "museum-relics.txt",
            '"鄂君启"铜节\n银盒, 附盖\n鼎\n',
            {'"鄂君启"铜节': "relic", "银盒, 附盖": "relic", "鼎": "relic"},
        ),
        ("companies.txt", "甲厂\n博物馆\n名称\n", {"甲厂": "company", "博物馆": "company", "名称": "company"}),
        ("places.txt", "故宫\tMuseum\n北京\n", {"故宫": "museum", "北京": "place"}),
        ("a.csv", "北京,LOC\n故宫,museum\n", {"北京": "LOC", "故宫": "museum"}),
        ("a.csv", "故宫,museum\n商,dynasty\n", {"故宫": "museum", "商": "dynasty"}),
        ("a.csv", "Type;Text\nLOC;北京\n", {"北京": "LOC"}),
        ("era-codes.csv", "300000,中国历史学年代\n302000,商(前1600~前1046)\n", {"商": "dynasty"}),
        ("a.csv", "代码,年代\n302000,商(前1600~前1046)\n", {"商": "dynasty"}),
        ("kilns.txt", "定窑 3 nz\n汝窑 10\n", {"定窑": "kiln", "汝窑": "kiln"}),
        ("kilns.txt", "哥窑\n钧窑\n官窑\n定窑 3 eng\n", dict.fromkeys(["哥窑", "钧窑", "官窑", "定窑"], "kiln")),
        ("kilns.txt", "定窑 nt 1\n汝窑 ns 2 nr2 7\n", {"定窑": "kiln", "汝窑": "kiln"}),
        ("phones.txt", "iPhone 12\n华为\n", {"iPhone 12": "phone", "华为": "phone"}),
        ("a.txt", "北京 LOC\n李白 PER\n", {"北京": "LOC", "李白": "PER"}),
        ("papers.csv", "读者\n\n时代\n财经\n", dict.fromkeys(["读者", "时代", "财经"], "paper")),
        ("papers.csv", "时代\n财经\n", {"时代": "paper", "财经": "paper"}),
        ("papers.txt", "读者\t90\n时代\t80\n", {"读者": "paper", "时代": "paper"}),
        ("a.csv", "时代,paper\n财经,paper\n", {"时代": "paper", "财经": "paper"}),
        ("names.csv", "姓,TF\n王,95\n李,93\n", {"王": "name", "李": "name"}),
        ("a.csv", "名单\n\n北京,LOC\n李白,PER\n", {"北京": "LOC", "李白": "PER"}),
        ("a.jsonl", [{"name": "鼎"}, {"name": "碗", "era": "宋"}], {"鼎": "relic", "碗": "relic", "宋": "dynasty"}),
        ("poets.csv", "姓名,朝代\n杜甫,唐\n", {"杜甫": "poet"}),
        ("papers.csv", "# 2024\nname\n读者\n", {"读者": "paper"}),
        ("a.csv", "商,朝代\n故宫,博物馆\n", {"商": "dynasty", "故宫": "museum"}),
        ("a.csv", "LOC,北京\nLOC,上海\n", {"北京": "LOC", "上海": "LOC"}),
        ("a.csv", "LOC,北京\nPER,李白\n", {"北京": "LOC", "李白": "PER"}),
        ("a.csv", "北京,地名\n北京,机构\n", [("北京", "地名"), ("北京", "机构")]),
        ("papers.txt", "期刊名录\n2024年\n\n读者\n时代\n", {"读者": "paper", "时代": "paper"}),
        ("films.txt", "辛德勒的名单\n活着\n", {"辛德勒的名单": "film", "活着": "film"}),
        ("a.csv", "北京,\n# 人\n李白,PER\n", {"北京": "a", "李白": "PER"}),
        ("papers.csv", "刊名,备注\n读者,月刊\n", {"读者": "paper"}),
        ("a.csv", "name,type,time\n铜鼎,铜器,商\n", {"铜鼎": "relic", "商": "dynasty"}),
        ("a.csv", "name,type,time\n北京,LOC,2024-01-01\n", {"北京": "LOC"}),
        ("a.csv", "藏品名称,数量\n铜鼎,2\n合计,2\n", {"铜鼎": "relic"}),
    ],
)
def test_word_lists(save, name, content, right):
    assert entries(save(name, content)) == set(right.items() if isinstance(right, dict) else right)


def test_a_first_row_that_may_be_no_entry_is_named(save):
    with pytest.raises(EvertagError, match="line 1: '数据' has one cell"):
        entries(save("a.csv", "数据,\n北京,LOC\n李白,PER\n"))


def test_a_first_line_that_may_be_a_title_is_pointed_out(save):
    assert len(list(read_entries(save("a.txt", "期刊\n\n读者\n时代\n"), "zh", accounts=(accounts := [])))) == 3
    assert [tally.first for what, tally in accounts[0].notes.items() if "may be titles" in what] == [["line 1"]]


def test_a_given_type_comes_first(save):
    assert entries(save("museums.csv", "北京,LOC\n"), "place") == {("北京", "place")}
    assert entries(save("a.csv", "name,dynasty\n杜甫,唐\n"), "person") == {("杜甫", "person")}
    assert entries(save("a.csv", "作者,朝代\n杜甫,唐\n"), "person") == {("杜甫", "person")}
    assert entries(save("a.csv", "藏品名称,收藏单位\n铜鼎,故宫\n"), "museum") == {("故宫", "museum")}


def test_a_number_in_a_vietnamese_name_stays(save):
    assert [entry.text for entry in read_entries(save("a.txt", "Quận 1\nQuận 3\n"), "vi")] == ["Quận 1", "Quận 3"]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_given_columns_are_the_only_ones_read(save, name):
    content = (
        "名称,作者,类别\n春晓,孟浩然,poet\n"
        if name == "a.csv"
        else [{"名称": "春晓", "作者": "孟浩然", "类别": "poet"}]
    )
    path = save(name, content)
    assert list(read_entries(path, "zh", columns={"person": "作者"})) == [("孟浩然", "person")]
    assert list(read_entries(path, "zh", columns={"text": "作者", "type": "类别"})) == [("孟浩然", "poet")]
    with pytest.raises(EvertagError, match=r"has no '作家'.*名称, 作者"):
        list(read_entries(path, "zh", columns={"person": "作家"}))


@pytest.mark.parametrize("header", ["题名,时期,单位", "题名,年代,所属博物馆", "题名,材质,收藏单位"])
def test_unknown_columns_are_named(save, header):
    with pytest.raises(EvertagError, match="has the columns 题名"):
        entries(save("a.csv", header + "\n铜罍,商,故宫\n"))


def test_the_real_files(shared_data):
    assert entries(shared_data / "awkward" / "catalogue-excel-gbk.csv") == {
        *entries_of_row("兽面纹铜罍", "商", "示例市博物馆"),
        *[("镕金錾花银盒, 附盖", "relic"), ("唐", "dynasty"), ("示例县文物管理所", "museum")],
    }
    folder = shared_data / "relics"
    assert {("印花敷彩纱", "relic"), ("西汉", "dynasty"), ("上海博物馆", "museum")} < entries(folder / "catalogue.csv")
    assert {(name, "museum") for name in (folder / "museums.txt").read_text("utf-8").splitlines()} < entries(
        folder / "museums.txt"
    )
    eras = entries(folder / "era-codes.csv")
    assert {("商", "dynasty"), ("后周", "dynasty")} < eras
    assert all(type == "dynasty" and not text.isdigit() and "(" not in text for text, type in eras)
