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
    ],
)
def test_word_lists(save, name, content, right):
    assert entries(save(name, content)) == set(right.items())


def test_a_given_type_comes_first(save):
    assert entries(save("museums.csv", "北京,LOC\n"), "place") == {("北京", "place")}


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
