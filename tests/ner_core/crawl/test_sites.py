from datetime import date

import pytest

from ner_core import EvertagError
from ner_core.crawl.sites import Site, site_named

LOCAL = {"base_url": "http://127.0.0.1:1"}  # never asked


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"titel": "h1"}, "Unknown key 'titel'. Did you mean 'title'"),
        ({"paging": {"template": "x"}}, "site.paging: Unknown key 'template'. Did you mean 'templates'"),
        ({"sections": {"news": {"listing": "/"}}}, "site.sections.news: Unknown key 'listing'"),
        ({"text": "div >"}, "site.text.0: 'div >' is no CSS selector"),
        ({"title": "h1::text"}, "is no CSS selector"),
        ({"links": "a["}, "site.links"),
        ({"page": "("}, "site.page: '(' is no regular expression"),
        ({"fields": {"size": {"pattern": "["}}}, "site.fields.size.0.pattern"),
        ({"fields": {"size": {}}}, "give a selector, a label or a pattern"),
        ({"paging": {"templates": "index.html"}}, "has no {n}"),
        ({"paging": {"count": r"\d+"}}, "one group"),
        ({"base_url": "museum.example"}, "must start with http"),
        ({"domains": ["shop"]}, "'shop' has no entry under sections"),
        ({"sections": {"shop": {}}}, "needs listings or a feed"),
        ({"text": []}, "site.text"),
    ],
)
def test_a_mistake_is_refused_by_its_key(overrides, message):
    with pytest.raises(EvertagError) as refusal:
        site_named("chnmuseum", {**LOCAL, **overrides})
    assert message in str(refusal.value)


def test_an_unknown_site_or_domain_names_the_nearest():
    with pytest.raises(EvertagError, match="Did you mean 'dantri'"):
        site_named("dan-tri", LOCAL)
    with pytest.raises(EvertagError, match="Did you mean 'collection'"):
        site_named("chnmuseum", LOCAL).section("colection")


def test_a_site_of_ones_own_lists_what_it_lacks():
    with pytest.raises(EvertagError, match=r"site\.text: Field required; site\.page: Field required$"):
        site_named(None, LOCAL)


def test_overrides_change_only_what_they_name():
    site = site_named("chnmuseum", {**LOCAL, "sections": {"news": {"listings": "/n/"}}, "fields": {"size": ".s"}})
    assert site.domains == ("collection", "news", "exhibitions")
    assert (site.section("news").listings, site.section("news").paths) == (("/n/",), "^/zx/")
    assert [pick.pattern for pick in site.fields["size"]] == [None]
    assert "dynasty" in site.fields
    assert site.all_hosts == {"127.0.0.1:1"}


def test_a_built_in_site_can_be_paged_by_a_link_instead():
    paging = site_named("chnmuseum", {**LOCAL, "paging": {"next": "a.next"}}).paging
    assert paging.next == "a.next"


@pytest.mark.parametrize("name", ["chnmuseum", "dantri"])
def test_a_built_in_site_is_plain_data(name):
    site = site_named(name, LOCAL)
    assert Site.model_validate_json(site.model_dump_json()) == site
    assert site.layout_version == site_named(name, {"base_url": "http://127.0.0.1:2"}).layout_version
    assert site.layout_version != site_named(name, {**LOCAL, "text": "main"}).layout_version


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("chnmuseum", "/zp/zpml/a/202203/t20220315_25.shtml", ("t20220315_25", date(2022, 3, 15))),
        ("chnmuseum", "/zp/zpml/a/202203/t20220315_25_wap.shtml", None),
        ("dantri", "/the-thao/a-1-b-20260307080054340.htm", ("20260307080054340", date(2026, 3, 7))),
        ("dantri", "/dt360/c-20260307080054340.htm?utm_source=rss", ("20260307080054340", date(2026, 3, 7))),
        ("dantri", "/the-gioi/a-2019010415215628.htm", ("2019010415215628", date(2019, 1, 4))),
        ("dantri", "/suc-khoe/a-1355282683.htm", ("1355282683", None)),
        ("dantri", "/video/the-thao/a-20260307080054340.htm", None),
        ("dantri", "/chu-de/gia-xang-4108.htm", None),
        ("dantri", "/the-thao/trang-2.htm", None),
    ],
)
def test_an_address_gives_the_id_and_the_day(name, path, expected):
    link = site_named(name, LOCAL).link(LOCAL["base_url"] + path)
    assert (link and (link.id, link.published)) == expected
