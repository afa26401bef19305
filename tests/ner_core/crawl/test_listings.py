"""A third site, described by data alone."""

import random
import re

import pytest

from ner_core.crawl.extraction import extract_page

PAGINGS = {
    "next link": {"next": "a[rel=next]"},
    "template": {"templates": "?p={n}"},
    "second template": {"templates": ["/gone/{n}", "/ferns?p={n}"]},
}


@pytest.mark.parametrize("paging", PAGINGS.values(), ids=PAGINGS)
def test_a_third_site_is_crawled_and_read(herbarium, paging):
    herbarium.settings["paging"] = paging
    herbarium.add(8)
    report = herbarium.crawl()
    assert (report.fetched, report.problems, report.stopped, report.capped) == (8, [], None, False)
    document = extract_page(herbarium.site, *herbarium.store.read(["2"]))
    assert (document.id, document.title, document.text) == ("2", "Fern 2", "Note 2.")
    assert document.fields == {"collector": "Team 2"}


def test_a_night_costs_what_is_new(herbarium, server):
    herbarium.add(12)
    herbarium.crawl()
    assert herbarium.crawl().known == 3
    assert server.requests == ["/robots.txt", "/ferns"]
    herbarium.add(1)
    herbarium.crawl()
    assert server.requests == ["/robots.txt", "/ferns", "/ferns?p=2", "/specimen?no=13"]


def test_a_capped_crawl_goes_on_where_it_stopped(herbarium, server):
    herbarium.add(30)
    assert herbarium.crawl(max_pages=20).capped
    assert "/ferns?p=8" not in server.requests
    report = herbarium.crawl(max_pages=20)
    assert (report.fetched, report.capped, herbarium.missing) == (10, False, [])
    assert "/ferns?p=3" not in server.requests


@pytest.mark.parametrize("seed", range(6))
def test_no_mix_of_caps_faults_and_new_pages_loses_a_page(herbarium, server, seed):
    chance = random.Random(seed)
    herbarium.settings["paging"] = chance.choice(list(PAGINGS.values()))
    for _ in range(6):
        herbarium.add(chance.randint(1, 8))
        for path in chance.sample(sorted(server.routes), 2):
            server.routes[path] = (chance.choice([500, 403]),)
        herbarium.crawl(max_pages=chance.choice([0, 2, 5, 100]), attempts=1)
    herbarium.add(0)
    herbarium.crawl()
    assert herbarium.missing == []


def test_a_page_added_deep_in_a_listing_is_found_when_it_is_reread(herbarium):
    herbarium.add(9)
    herbarium.crawl()
    herbarium.add(1, at=9)
    assert herbarium.crawl().fetched == 0
    herbarium.settings["paging"]["reread_days"] = 0
    assert herbarium.crawl().fetched == 1


def test_a_listing_that_repeats_its_last_page_ends(herbarium, server):
    herbarium.settings["paging"] = PAGINGS["template"]
    herbarium.add(5)
    server.otherwise = server.routes["/ferns?p=2"]
    assert not herbarium.crawl().capped
    assert [path for path in server.requests if "p=" in path] == ["/ferns?p=2", "/ferns?p=3"]


def test_an_endless_listing_meets_the_cap(herbarium, server):
    def endless(handler):
        n = int(re.sub(r"\D", "", handler.path) or 1)
        handler.answer(
            200, f"<a href='/specimen?no={n}'>x</a><a rel=next href='/ferns?p={n + 1}'>x</a><p class=notes>x"
        )

    server.otherwise = endless
    report = herbarium.crawl(max_listing_pages=10)
    assert (report.capped, report.fetched) == (True, 10)


def test_a_page_count_that_paging_cannot_reach_is_reported(herbarium, server):
    herbarium.settings["paging"] = {"templates": "/old/{n}", "count": r"of (\d+)"}
    herbarium.add(5)
    server.routes["/ferns"] += "page 1 of 2"
    assert "page 2 of 2 was not found (check the site's paging)" in herbarium.crawl().problems[0]


def test_a_listing_with_no_links_stops_the_crawl(herbarium, server):
    server.routes["/ferns"] = "<p>We have a new look."
    assert "/ferns: no links to pages" in herbarium.crawl().stopped


def test_links_may_be_kept_to_one_part_of_the_listing(herbarium, server):
    herbarium.add(3)
    herbarium.settings["links"] = "main"
    server.routes["/ferns"] = "<a href='/specimen?no=1'>x</a><main><a href='//['>x</a><a href='/specimen?no=2'>x</a>"
    herbarium.crawl()
    assert list(herbarium.store.index()) == ["2"]
