import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.corpus.languages import LANGUAGES
from ner_core.errors import EvertagError
from ner_core.results.linking.divisions import divisions_by_name, short_name
from ner_core.results.linking.linker import Mention
from ner_core.results.linking.organisations import Organisations
from ner_core.results.linking.own_table import OwnTable
from ner_core.results.linking.people import People
from ner_core.results.linking.periods import Periods
from ner_core.results.linking.places import Places

PERIODS = {
    "清": ["清", "清代", "晚清", "清朝中期", "清高宗时", "Qing dynasty", "康熙至乾隆"],
    "清/乾隆": [
        "清乾隆",
        "乾隆时期",
        "大清乾隆年制",
        "清乾隆三十年",
        "Qianlong Reign, Qing Dynasty",
        "清·乾隆",
        "1750年",
    ],
    "明/万历": ["萬曆", "明 万历（1573-1620）"],
    "宋/北宋": ["北宋", "宋;北宋", "北宋徽宗时期", "Northern Song"],
    "宋/北宋/元祐": ["元祐", "元佑年間"],
    "宋/北宋/端拱": ["端拱二年"],
    "南北朝/北朝/北齐": ["北齊"],
    "宋/南宋/绍熙": ["紹熙"],
    "宋/南宋": ["南宋"],
    "南北朝/南朝/刘宋": ["南朝宋", "南朝·宋"],
    "周/东周/战国": ["战国", "战国时再"],
    "周/东周": ["春秋战国时期"],
    "辽": ["宋·辽"],
    "唐/贞元": ["唐贞元"],
    "金/贞元": ["金贞元元年"],
    "明–清": ["明清", "明末清初", "明清两代"],
    None: ["未知", "清洗", "金属", "清明", "贞元", "1100年", "Hanoi", "Songs", ""],
}
PLACES = {
    "河南省/安阳市": ["河南省安阳市柳湾村", "安阳殷墟", "河南安阳", "中国河南省 安阳地区"],
    "陕西省/宝鸡市/扶风县": ["陕西扶风法门寺地宫", "扶风县任村"],
    "河北省/保定市/定州市": ["河北省定县八角廊村40号汉墓"],
    "河南省/新乡市/辉县市": ["河南辉县"],
    "北京市/朝阳区": ["北京朝阳"],
    "辽宁省/朝阳市": ["辽宁朝阳北塔"],
    "内蒙古自治区/赤峰市": ["内蒙古赤峰市白音沟辽墓"],
    "广西壮族自治区": ["广西"],
    None: ["法门寺地宫", "中山靖王墓", "金沙遗址", "南京路", "朝阳区", "红山文化遗址", "黄河流域", ""],
}


@pytest.mark.parametrize(("linker", "right"), [(Periods(), PERIODS), (Places(), PLACES)])
def test_names_lead_to_their_paths_and_unsure_ones_nowhere(linker, right):
    wanted = {text: path for path, texts in right.items() for text in texts}
    assert {text: (entity := linker.link_alone(text).entity) and entity.path for text in wanted} == wanted


def test_periods_have_the_years_of_history_books():
    years = {id: Periods().describe(id)[1:] for id in ("清/乾隆", "宋/北宋", "宋/南宋", "秦", "明–清")}
    assert list(years.values()) == [(1736, 1795), (960, 1127), (1127, 1279), (-221, -206), (1368, 1911)]


def test_every_division_is_found_by_its_whole_address():
    paths = {division.path for divisions in divisions_by_name().values() for division in divisions}
    assert len(paths) > 3000
    assert not [path for path in paths if Places().link_alone(path.replace("/", "")).entity.id != path]
    shortened = {path: "".join(map(short_name, path.split("/"))) for path in paths if path.count("/") == 1}
    found = {path: Places().link_alone(name).entity for path, name in shortened.items() if len(name) > 3}
    assert not [path for path, entity in found.items() if not entity or entity.id != path]


@given(st.lists(st.text("清明宋乾隆代年河南省安阳市墓 .()TUBND̀", max_size=8), max_size=5))
def test_any_text_gets_an_answer_whose_parents_are_known(texts):
    for linker in (Periods(), Places(), *(kind(one) for kind in (People, Organisations) for one in LANGUAGES.values())):
        links = linker.link([Mention(text, after=" (UBND)") for text in texts])
        assert len(links) == len(texts)
        assert all(linker.describe(link.entity.parent) for link in links if link.entity and link.entity.parent)


def names(linker, text):
    """What each [mention] is linked to. A line is a sentence."""
    mentions = [
        Mention(mark[1], *(re.sub(r"[][]", "", part) for part in (line[: mark.start()], line[mark.end() :])))
        for line in text.splitlines()
        for mark in re.finditer(r"\[(.*?)\]", line)
    ]
    return [link.entity.name + "*" * link.local for link in linker(LANGUAGES["vi"]).link(mentions)]


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("[Dũng] đến\n[Phạm Anh Dũng] và [anh Dũng]", ["Phạm Anh Dũng"] * 3),
        (
            "[Vladimir Putin] gặp [Tập Cận Bình]\n[Tập] và [Putin]",
            ["Vladimir Putin", *["Tập Cận Bình"] * 2, "Vladimir Putin"],
        ),
        ("[Lê Thị Hòa]\n[Hoà] và [Hoa]", ["Lê Thị Hòa", "Lê Thị Hòa", "Hoa*"]),
        ("[N.V.T.] và [T.]", ["N.V.T.*"] * 2),
        ("[Lê Văn Nam]\n[Đỗ Hải Nam]\n[Nam]", ["Lê Văn Nam", "Đỗ Hải Nam", "Đỗ Hải Nam"]),
        ("[Lê Văn Nam] và [Đỗ Hải Nam]\n[Nam]", ["Lê Văn Nam", "Đỗ Hải Nam", "Nam*"]),
    ],
)
def test_short_forms_go_to_the_person_of_their_document(text, right):
    for form in ("NFC", "NFD"):
        assert names(People, unicodedata.normalize(form, text)) == [unicodedata.normalize(form, one) for one in right]


@pytest.mark.parametrize(
    ("full", "short"),
    [
        ("[Công ty Chứng khoán Rồng Xanh] (VDSC)", "VDSC"),
        ("[Ủy ban nhân dân tỉnh Hà Nam]", "UBND Hà Nam"),
        ("[Trường Đại học Sư phạm Huế]", "ĐHSP Huế"),
        ("[Công ty TNHH Sản xuất gỗ Bình Minh]", "Công ty Bình Minh"),
        ("[Tập đoàn Hồng Lĩnh]", "Hồng Lĩnh"),
    ],
)
def test_abbreviations_go_to_the_organisation_of_their_document(full, short):
    first, second = names(Organisations, f"{full}\n[{short}]")
    assert first == second != short


def test_a_body_is_not_the_one_that_it_belongs_to():
    text = "[Ủy ban Thường vụ Quốc hội], [Quốc hội], [Cục Thuế] ([Bộ Tài chính]), [AFC], "
    text += "[U23 Guinea] (Ảnh: AFC), [Sở Y tế Huế], [Sở Y tế Hà Nam], [Sở Y tế]"
    assert len(set(names(Organisations, text))) == 9


@pytest.fixture
def own(tmp_path):
    def table(*lines):
        (tmp_path / "own.csv").write_text("\n".join(["id,name,aliases,parent", *lines]), "utf-8")
        return OwnTable(tmp_path / "own.csv", "vi")

    return table


def test_a_table_of_ones_own_gives_ids_and_paths(own):
    table = own("1,Chim,,", "2,Cò,cò trắng|vạc,1", "3,Cò hòa bình,vạc;Chim,Cò")
    found = {text: table.link_alone(text).entity for text in ("CÒ HOÀ BÌNH", "Cò trắng", "Chim", "vạc", "Co")}
    assert [one and (one.id, one.path) for one in found.values()] == [
        ("3", "Chim/Cò/Cò hòa bình"), ("2", "Chim/Cò"), ("1", "Chim"), None, None
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["1,A,,", "1,B,,"], "line 3: the id '1' has another name or parent already, at .*line 2"),
        (["1,A,,9"], "line 2: the parent '9' is no row's id or name"),
        (["1,A,,2", "2,B,,1"], "circle"),
        (["1,,x,"], "line 2: the row has no name"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(own, lines, message):
    with pytest.raises(EvertagError, match=message):
        own(*lines)
