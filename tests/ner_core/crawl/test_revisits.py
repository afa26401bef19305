"""Edits are seen, earlier copies stay, and an unchanged site costs little."""

from itertools import count

import pytest

from ner_core.crawl.extraction import extract_page

PAGE = "/specimen?no=1"


def notes(herbarium):
    return [extract_page(herbarium.site, page).text for page in herbarium.store.copies("1")]


def test_a_page_is_fetched_again_when_its_lastmod_moves(herbarium, server):
    herbarium.add(2)
    herbarium.list_in_sitemap({1: "2020-01-01T08:00:00Z", 2: "2020-01-01"})
    herbarium.crawl()
    before = herbarium.store.index()
    server.routes[PAGE] = "<p class=notes>Mended."
    herbarium.list_in_sitemap({1: "2020-01-01T09:00:00Z", 2: "2020-01-01"})
    assert herbarium.crawl(max_pages=0).capped
    report = herbarium.crawl()
    assert (report.fetched, report.edited, herbarium.asked, notes(herbarium)) == (0, 1, [1], ["Note 1.", "Mended."])
    assert [key for key, digest in herbarium.store.index().items() if digest != before[key]] == ["1"]
    herbarium.crawl()
    assert herbarium.asked == []


@pytest.mark.parametrize("status", [500, 403])
def test_a_feed_announces_edits_too_and_a_failed_one_stays_owed(herbarium, server, status):
    def announce(day):
        entry = f"<link href='{server.url}{PAGE}'/><published>2026-01-01T08:00:00Z</published>"
        entry += f"<updated>2026-01-{day:02}T08:00:00Z</updated>"
        server.routes["/atom"] = f"<feed xmlns='http://www.w3.org/2005/Atom'><entry>{entry}</entry></feed>"
        return herbarium.crawl(attempts=1)

    herbarium.add(1)
    herbarium.settings["sections"] = {"ferns": {"feed": "/atom"}}
    announce(1)
    server.routes[PAGE] = (status,)
    assert f"HTTP {status}" in str(announce(2))
    server.routes[PAGE] = "<p class=notes>Mended."
    assert announce(2).edited == 1
    assert [str(page.published) for page in herbarium.store.copies("1")] == ["2026-01-01"] * 2


def test_a_lastmod_that_moves_every_night_for_nothing_is_soon_doubted(herbarium, server, days_pass):
    herbarium.add(1)
    asked = []
    for day in range(1, 7):
        herbarium.list_in_sitemap({1: f"2026-01-{day:02}"})
        herbarium.crawl()
        asked += herbarium.asked
    assert len(asked) == 3
    server.routes[PAGE] = "<p class=notes>Mended."
    days_pass(7)
    assert herbarium.crawl().edited == 1


def test_unannounced_edits_are_found_by_a_few_revisits_a_day(herbarium, server, days_pass):
    herbarium.add(5)
    herbarium.crawl()
    server.routes[PAGE] = "<p class=notes>Mended."
    asked = []
    for days in (0, 6, 1, 0, 1, 1, 1):
        days_pass(days)
        herbarium.crawl(max_revisits=2)
        asked.append(herbarium.asked)
    assert list(map(len, asked)) == [0, 0, 2, 0, 2, 1, 0]
    assert (sorted(n for day in asked for n in day), notes(herbarium)) == ([1, 2, 3, 4, 5], ["Note 1.", "Mended."])


def test_new_pages_come_first(herbarium):
    herbarium.add(3)
    herbarium.crawl()
    herbarium.add(2)
    report = herbarium.crawl(max_pages=3, revisit_days=0)
    assert (report.fetched, len(herbarium.asked), report.capped) == (2, 3, False)


@pytest.mark.parametrize(
    ("validator", "condition", "value"),
    [("ETag", "If-None-Match", 'W/"1"'), ("Last-Modified", "If-Modified-Since", "Thu, 01 Jan 2026 08:00:00 GMT")],
)
def test_a_revisit_is_conditional(herbarium, server, validator, condition, value):
    statuses = []

    def page(handler):
        statuses.append(304 if handler.headers[condition] == value else 200)
        handler.answer(*(304,) if statuses[-1] == 304 else (200, "<p class=notes>Note.", {validator: value}))

    herbarium.add(1)
    server.routes[PAGE] = page
    reports = [herbarium.crawl(revisit_days=0) for _ in range(3)]
    assert (statuses, reports[-1].problems, reports[-1].skipped) == ([200, 304, 304], [], {})


VISITORS = count()
NO_EDITS = {
    "a counter": lambda handler: handler.answer(200, f"<p class=notes>Note.<p>Visitor {next(VISITORS)}"),
    "gone": (404,),
    "emptied": "<p>This specimen was withdrawn.",
    "sent to another": (301, "", {"Location": "/specimen?no=2"}),
}


@pytest.mark.parametrize("route", NO_EDITS.values(), ids=NO_EDITS)
def test_what_is_no_edit_changes_nothing(herbarium, server, route):
    herbarium.add(2)
    server.routes[PAGE] = NO_EDITS["a counter"]
    herbarium.crawl()
    version, server.routes[PAGE] = herbarium.store.version, route
    report = herbarium.crawl(revisit_days=0)
    assert 1 in herbarium.asked
    assert (report.problems, report.stopped, herbarium.store.version) == ([], None, version)
