import re
from datetime import date
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.crawl.extraction import extract, extract_page
from ner_core.crawl.sites import site_named
from ner_core.crawl.store import Page

LOCAL = {"base_url": "http://127.0.0.1:1"}  # never asked
MUSEUM, DANTRI = site_named("chnmuseum", LOCAL), site_named("dantri", LOCAL)


def own_site(**layout):
    return site_named(None, {**LOCAL, "page": ".", "sections": {"all": {"listings": "/"}}, "text": "main", **layout})


def test_name_and_dynasty_of_the_saved_museum_pages(shared_data):
    folder = shared_data / "pages" / "chnmuseum"
    rows = [line.split("\t") for line in (folder / "index.tsv").read_text("utf-8").splitlines()[1:]]
    assert len(rows) == 25
    for file, url, name, dynasty in rows:
        plain, emptied = re.subn(rb'(id="nd_x">)[^<]+', rb"\1", (folder / file).read_bytes())
        document = extract(MUSEUM, plain, url)
        assert (emptied, document.title, document.fields["name"], document.fields["dynasty"]) == (
            1,
            name,
            name,
            dynasty,
        )
        assert "厘米" in document.fields["size"]
        assert document.text.endswith("。") and "延伸阅读" not in document.text
        assert f"t{document.published:%Y%m%d}_" in url


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("1974年河南省柳湾村出土", "河南省柳湾村"),
        ("1974宁夏西郊出土", "宁夏西郊"),
        ("1975年5月日照市两河村出土", "日照市两河村"),
        ("1976—1978年于田县40号墓出土", "于田县40号墓"),
        ("20世纪50年代柳湾村发现", "柳湾村"),
        ("1980年出土于高安市，后入藏本馆", "高安市"),
        ("1980年出土", None),
        ("1959年征集", None),
    ],
)
def test_the_find_spot_is_the_place_alone(line, place):
    fields = extract(MUSEUM, f"<div class=cj_e_canshu><p></p><p>高3厘米</p><p>{line}</p></div>".encode()).fields
    assert (fields["size"], fields.get("find_spot")) == ("高3厘米", place)


def test_the_dynasty_of_the_2026_museum_layout():
    assert extract(MUSEUM, "<script>var content2 = '汉;东汉';</script>".encode()).fields == {"dynasty": "汉·东汉"}


@pytest.mark.parametrize(
    "template",
    [
        "<h1 data-slot=title>{}</h1><h2 data-slot=sapo>{}</h2><div data-slot=content>{}</div>",
        "<h1 class=title-page>{}</h1><h2 class=singular-sapo>{}</h2><div class=singular-content>{}</div>",
        "<h1 class=e-magazine__title>{}</h1><div class=e-magazine__body><h2 class=e-magazine__sapo>{}</h2>{}</div>",
    ],
)
def test_each_dantri_layout(template):
    body = (
        "<p>Giá <a href=x>vàng</a>&nbsp;tăng.</p><figure><p>Ảnh</p></figure><aside><p>Xem thêm</p></aside>"
        "<div class=dantri-widget>Bảng giá</div><p>R&amp;D <!-- x -->mạnh.<script>ad()</script> Hết.</p>"
    )
    stamp = '<script>{"datePublished":"2026-03-07T00:30:00+07:00"}</script>'
    document = extract(DANTRI, (stamp + template.format("Tin mới", "(Dân trí) - Mở đầu.", body)).encode())
    assert (document.title, document.published) == ("Tin mới", date(2026, 3, 7))
    assert document.text == "Mở đầu.\nGiá vàng tăng.\nR&D mạnh. Hết."


@pytest.mark.parametrize(
    ("markup", "value"),
    [
        ("<dl><dt>Kiln</dt><dd>Ding <b>ware</b></dd><dt>Size</dt><dd>3</dd></dl>", "Ding ware"),
        ("<table><tr><th><b>KILN:</b></th><td>Ding ware</td></tr></table>", "Ding ware"),
        ("<table><tr><td>Size</td><td>3</td><td>Kiln</td><td>Type: Ding</td></tr></table>", "Type: Ding"),
        ("<ul><li><b>Kiln：</b>Ding <i>ware</i></li></ul>", "Ding ware"),
        ("<p>Size: 3<br>Kiln : Ding ware<br>Age: Song</p>", "Ding ware"),
        ("<div><span>Kiln</span><span>Ding ware</span></div>", "Ding ware"),
        ("<div><b>Kiln</b> Ding <a href=x>ware</a><br><b>Size</b> 3</div>", "Ding ware"),
        ("<div><div>Kiln</div><div>Ding ware</div></div>", "Ding ware"),
        ("<dl><dt>Kiln</dt><dd></dd><dt>Size</dt><dd>3</dd></dl>", None),
        ("<dl><dt>Kiln</dt><dt>Size</dt><dd>3</dd></dl>", None),
        ("<table><tr><th>Kiln</th><td></td></tr><tr><th>Size</th><td>3</td></tr></table>", None),
        ("<div><span>Kiln</span><span></span></div><div><span>Size</span><span>3</span></div>", None),
        ("<p>Kiln:</p><p>Size: 3</p>", None),
        ("<p>Kilns: many</p>", None),
    ],
)
def test_a_field_as_label_and_value(markup, value):
    assert extract(own_site(fields={"kiln": {"label": "Kiln"}}), markup.encode()).fields.get("kiln") == value


@pytest.mark.parametrize(
    ("stamp", "date_format", "day"),
    [
        ("发布：2024年3月7日", None, date(2024, 3, 7)),
        ("2024/03/07 10:00", None, date(2024, 3, 7)),
        ("07/03/2024", "%d/%m/%Y", date(2024, 3, 7)),
        ("07/03/2024", None, None),
        ("2024-13-45", None, None),
    ],
)
def test_a_date_is_never_guessed(stamp, date_format, day):
    assert extract(own_site(published="time", date_format=date_format), f"<time>{stamp}".encode()).published == day


@pytest.mark.parametrize(
    ("head", "encoding", "content_type"),
    [
        ("", "utf-8", ""),
        ("", "utf-8-sig", ""),
        ("", "utf-16", ""),
        ("<meta charset=gb2312>", "gbk", ""),
        ("", "gbk", "text/html; charset=GBK"),
        ("<?xml version='1.0' encoding='gbk'?>", "gbk", "text/html"),
    ],
)
def test_a_declared_encoding_is_followed(head, encoding, content_type):
    page = Page("1", "", f"{head}<main>镕金铜罍</main>".encode(encoding), content_type=content_type)
    assert extract_page(own_site(), page).text == "镕金铜罍"


def test_text_after_many_unclosed_tags_is_kept():
    assert extract(own_site(), b"<main>" + b"<font>a" * 600 + b"end").text == "a" * 600 + "end"


@given(st.lists(st.text("ab<>&\"'铜𠮷ệ", min_size=1), min_size=1))
def test_each_paragraph_is_a_line_as_written(paragraphs):
    page = "<main>" + "".join(f"<p>\n {escape(paragraph)}</p>" for paragraph in paragraphs)
    assert extract(own_site(), page.encode()).text.split("\n") == paragraphs


@given(st.binary())
def test_bytes_that_are_no_page_give_no_text(body):
    assert extract(DANTRI, body).text == ""
