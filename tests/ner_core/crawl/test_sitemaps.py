"""Feeds, the gaps in them, and history, on a site shaped like Dantri."""

import gzip
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core import EvertagError
from ner_core.crawl.crawler import crawl
from ner_core.crawl.fetcher import Politeness
from ner_core.crawl.frontier import Period
from ner_core.crawl.sites import site_named
from ner_core.crawl.store import PageStore

FEBRUARY = "/sitemaps/Article-2026-02-01.xml"


class Paper:
    """An article on the 5th and the 20th of each month, and a feed of the newest two."""

    def __init__(self, server, folder):
        self.server, self.folder, self.store = server, folder, PageStore(folder / "pages")
        self.overrides = {"base_url": server.url, "sections": {"thoi-su": {"listings": []}}}

    def run_until(self, last_month):
        url, routes = self.server.url, self.server.routes
        paths, months = [], []
        for month in range(1, last_month + 1):
            slug = "xa-hoi" if month == 1 else "thoi-su"
            paths += [f"/{slug}/a-2026{month:02}{day:02}000000000.htm" for day in (5, 20)]
            months.append(f"/sitemaps/{'Article' if month % 2 == 0 else 'article'}-2026-{month:02}-01.xml")
            listed = [*paths[-2:], f"/the-thao/b-2026{month:02}09000000000.htm"]
            routes[months[-1]] = self.xml("urlset", "url", listed)
        routes |= dict.fromkeys(paths, "<h2 data-slot=sapo>Tin.</h2>")
        routes["/sitemap.xml"] = self.xml("sitemapindex", "sitemap", ["/sitemaps/topics.xml", "/sitemaps/articles.xml"])
        routes["/sitemaps/articles.xml"] = self.xml("sitemapindex", "sitemap", months)
        items = "".join(f"<item><link>{url}{path}</link></item>" for path in paths[-2:])
        routes["/rss/thoi-su.rss"] = f"<rss version='2.0'><channel>{items}</channel></rss>"

    def xml(self, root, entry, paths):
        entries = "".join(f"<{entry}><loc> {self.server.url}{path} </loc></{entry}>" for path in paths)
        return f"\n<?xml version='1.0'?><{root} xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{entries}</{root}>"

    @property
    def days(self):
        return [page_id[4:8] for page_id in self.store.index()]

    def crawl(self, since=None, until=None, domain="thoi-su", **politeness):
        self.server.requests.clear()
        site = site_named("dantri", self.overrides)
        return crawl(site, domain, self.store, Politeness(delay=0, **politeness), self.folder / "pace", since, until)


@pytest.fixture
def paper(server, tmp_path):
    return Paper(server, tmp_path)


def test_a_gap_in_the_feed_is_filled_once(paper, server):
    paper.run_until(1)
    paper.crawl()
    assert not any("sitemap" in path for path in server.requests)
    paper.run_until(3)
    assert paper.crawl().problems == []
    assert paper.days == ["0105", "0120", "0205", "0220", "0305", "0320"]
    paper.crawl()
    assert server.requests == ["/robots.txt", "/rss/thoi-su.rss"]


@pytest.mark.parametrize("broken", ["/sitemap.xml", "/sitemaps/articles.xml", FEBRUARY])
@pytest.mark.parametrize("fault", [(500,), (404,), "<urlset><url>", "<html>Sorry</html>"])
def test_a_gap_stays_owed_while_a_sitemap_fails(paper, server, broken, fault):
    paper.run_until(1)
    paper.crawl()
    paper.run_until(3)
    server.routes[broken] = fault
    assert broken in paper.crawl().problems[0]
    paper.run_until(3)
    paper.crawl()
    assert len(paper.days) == 6


def test_since_and_until_read_only_their_months(paper, server):
    paper.run_until(4)
    server.routes[FEBRUARY] = gzip.compress(server.routes[FEBRUARY].encode())
    paper.crawl(date(2026, 1, 20), date(2026, 2, 5))
    assert paper.days == ["0120", "0205"]
    assert [path[-14:-7] for path in server.requests if "-01.xml" in path] == ["2026-02", "2026-01"]
    with pytest.raises(EvertagError, match="is after until"):
        paper.crawl(date(2026, 2, 1), date(2026, 1, 1))


def test_a_capped_backfill_is_finished_by_plain_crawls(paper, server):
    paper.run_until(4)
    assert paper.crawl(since=date(2026, 1, 1), max_pages=5).capped
    assert paper.crawl(max_pages=5).fetched == 3
    assert not any("2026-04" in path or "2026-03" in path for path in server.requests)


def test_a_domain_with_no_feed_is_read_from_the_sitemaps(paper, server):
    paper.overrides["sections"] = {"van-hoa": {"paths": "^/xa-hoi/"}}
    paper.run_until(2)
    paper.crawl(domain="van-hoa")
    assert paper.days == ["0105", "0120"]


def test_a_page_listed_late_with_an_old_lastmod_is_fetched(herbarium):
    herbarium.add(2)
    herbarium.list_in_sitemap({1: "2020-01-01"})
    herbarium.crawl()
    herbarium.list_in_sitemap({1: "2020-01-01", 2: "2019-05-05"})
    herbarium.crawl()
    assert (herbarium.asked, herbarium.missing) == ([2], [])


def test_a_page_added_to_an_old_months_sitemap_is_found_within_a_week(paper, server, days_pass):
    paper.overrides["sections"] = {"van-hoa": {"paths": "^/xa-hoi/"}}
    paper.run_until(2)
    paper.crawl(domain="van-hoa")
    late = "/xa-hoi/a-20260210000000000.htm"
    server.routes |= {FEBRUARY: paper.xml("urlset", "url", [late]), late: "<h2 data-slot=sapo>Tin.</h2>"}
    assert paper.crawl(domain="van-hoa").fetched == 0 and FEBRUARY not in server.requests
    days_pass(7)
    assert paper.crawl(domain="van-hoa").fetched == 1


def test_lastmod_only_bounds_the_day_of_publication(herbarium):
    herbarium.add(3)
    herbarium.list_in_sitemap({1: "2025-12-31", 2: "2026-01-10T08:00+07:00", 3: "2026-06-01"})
    herbarium.crawl(date(2026, 1, 1), date(2026, 1, 31))
    assert herbarium.asked == [2, 3]


def test_the_sitemaps_that_robots_names_are_read_as_xml_or_text(herbarium, server, start_server):
    herbarium.add(3)
    herbarium.list_in_sitemap({1: ""}, "/maps/a.xml")
    other = start_server()
    server.routes["/maps/b.txt"] = f"\ufeff{server.url}/specimen?no=2\r\n\r\n{server.url}/specimen?no=3\r\n"
    named = [f"{server.url}/maps/a.xml", f"{server.url}/maps/b.txt", f"{other.url}/c.xml"]
    server.routes["/robots.txt"] = "".join(f"Sitemap: {address}\n" for address in named)
    assert (herbarium.crawl().problems, herbarium.missing, other.requests) == ([], [], [])


@pytest.mark.parametrize("declaration", ["", "<?xml version='1.0' encoding='iso-8859-1'?>"])
def test_a_feeds_http_charset_counts(herbarium, server, declaration):
    herbarium.settings |= {"sections": {"ferns": {"feed": "/rss"}}, "page": "^/page/"}
    feed = f"{declaration}<rss version='2.0'><channel><item><link>{server.url}/page/铜</link></item></channel></rss>"
    server.routes["/rss"] = (200, feed.encode("gbk"), {"Content-Type": "application/rss+xml; charset=GBK"})
    server.routes["/page/%E9%93%9C"] = "<p class=notes>Bronze."
    assert herbarium.crawl().fetched == 1


def test_the_saved_feed_gives_both_slugs_and_local_days(paper, server, shared_data):
    feed = (shared_data / "pages" / "dantri" / "phap-luat.rss").read_text("utf-8")
    server.routes["/rss/thoi-su.rss"] = feed.replace("https://dantri.com.vn", server.url).replace("20:08", "00:08")
    server.routes["/robots.txt"], server.otherwise = "", "<h2 data-slot=sapo>Tin.</h2>"
    paper.crawl()
    assert {page.id: page.published for page in paper.store.read(paper.store.index())} == {
        "20261119142738045": date(2026, 11, 19),
        "20261119193002231": date(2026, 11, 19),
    }


def test_a_feed_that_is_a_challenge_is_a_block(paper, server):
    server.routes["/rss/thoi-su.rss"] = "<html><script>document.cookie='a=1'</script></html>"
    assert "a challenge page" in paper.crawl().stopped


PERIODS = st.lists(st.dates(date(2026, 1, 1), date(2026, 1, 12)), min_size=2, max_size=2).map(
    lambda d: Period(*sorted(d))
)


@given(PERIODS, PERIODS)
def test_taking_one_period_from_another_agrees_with_sets_of_days(one, other):
    def days(*periods):
        return {first + timedelta(n) for first, last in periods for n in range((last - first).days + 1)}

    assert days(*one.without(other)) == days(one) - days(other)
