"""Faults of the site, the disk and the process: each gives a clear message and loses nothing."""

import gzip
import json
import random
import resource
import signal
import subprocess
import sys

import pytest

PAGE = "/specimen?no=2"


def endless(status, headers):
    def route(handler):
        handler.answer(status, "", headers)
        while not handler.server.closing.is_set():
            handler.wfile.write(b"x" * 65536)

    return route


def drip(opening):
    def route(handler):
        handler.wfile.write(opening)
        while not handler.server.closing.wait(0.05):
            handler.wfile.write(b"x")

    return route


FAULTS = {
    "500": ((500,), "HTTP 500"),
    "404": ((404,), "not found"),
    "endless": (endless(200, {}), "too large"),
    "bomb": ((200, gzip.compress(bytes(20_000_000), 1), {"Content-Encoding": "gzip"}), "too large"),
    "loop": ((302, "", {"Location": PAGE}), "redirect loop"),
    "endless redirect": (endless(302, {"Location": PAGE}), "redirect loop"),
    "dripping body": (drip(b"HTTP/1.0 200 OK\r\n\r\n"), "too slow"),
    "dripping header": (drip(b"HTTP/1.0 200 OK\r\nX-Slow: "), "too slow"),
    "cut short": ((200, "<p class=notes>Half", {"Content-Length": "999"}), "connection failed"),
    "hung up": (lambda handler: None, "connection failed"),
    "empty": ("", "empty answer"),
    "pdf": ((200, "%PDF", {"Content-Type": "application/pdf"}), "not HTML"),
    "sent home": ((302, "", {"Location": "/ferns"}), "redirected away"),
}


@pytest.mark.parametrize(("route", "reason"), FAULTS.values(), ids=FAULTS)
def test_one_bad_page_costs_only_that_page_and_only_for_now(herbarium, server, route, reason):
    herbarium.add(5)
    server.routes[PAGE] = route
    report = herbarium.crawl(timeout=1.5 if reason == "too slow" else 30)
    assert (herbarium.missing, report.skipped, report.stopped) == ([2], {reason: 1}, None)
    assert f"{PAGE}: {reason}" in report.problems[0]
    herbarium.add(0)
    herbarium.crawl()
    assert herbarium.missing == []


BLOCKS = {
    "403": ((403,), "HTTP 403"),
    "428": ((428,), "HTTP 428"),
    "429": ((429,), "HTTP 429"),
    "script": ("<script>var a=1;location.reload()</script>", "a challenge page"),
    "captcha": ("<p>Please solve this</p><div class=g-recaptcha></div>", "a challenge page"),
    "chinese": ((503, "<p>请完成安全验证"), "a challenge page"),
    "in the layout": ("<title>Just a moment...</title><p class=notes>Hold on", "a challenge page"),
}


@pytest.mark.parametrize(("route", "sign"), BLOCKS.values(), ids=BLOCKS)
def test_a_block_stops_the_crawl_at_once(herbarium, server, route, sign):
    herbarium.add(3)
    server.routes[PAGE] = route
    assert f"blocked the crawler: {server.url}{PAGE} answered with {sign}" in herbarium.crawl().stopped
    assert (server.requests[-1], herbarium.missing) == (PAGE, [1, 2])
    herbarium.crawl()
    assert herbarium.missing == [2]  # a page that stays closed holds up no other
    herbarium.add(0)
    assert (herbarium.crawl().stopped, herbarium.missing) == (None, [])


@pytest.mark.parametrize(
    "page",
    [
        "<style>.grecaptcha-badge{}</style><p>A new layout.",
        "<script src=/recaptcha.js></script><p>" + "A long page in a new layout. " * 40,
        "<title>The captcha challenge</title><p class=notes>An article on the captcha challenge.",
    ],
)
def test_a_page_that_mentions_a_captcha_is_kept(herbarium, server, page):
    herbarium.add(2)
    server.routes[PAGE] = page
    assert (herbarium.crawl().stopped, herbarium.missing) == (None, [])


def test_a_site_that_is_down_is_left_alone_and_nothing_is_given_up(herbarium, server):
    herbarium.add(6)
    server.routes |= {f"/specimen?no={number}": (500,) for number in range(1, 7)}
    for _ in range(5):
        assert "5 addresses failed in a row" in herbarium.crawl(attempts=1).stopped
    herbarium.add(0)
    assert herbarium.crawl().fetched == 6


def test_a_dead_link_is_not_asked_for_every_night(herbarium, server):
    herbarium.add(2)
    del server.routes[PAGE]
    reasons = [reason for _ in range(4) for reason in herbarium.crawl().skipped]
    assert reasons == ["not found"] * 3 + ["refused before"]
    assert PAGE not in server.requests


def test_a_full_disk_is_reported_and_loses_nothing(herbarium):
    herbarium.add(20)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1500, limits[1]))  # a write past this is cut short, as on a full disk
    try:
        report = herbarium.crawl()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert report.stopped.startswith(f"Cannot write to {herbarium.store.folder}")
    assert 0 < report.fetched == len(herbarium.store) < 20
    assert herbarium.crawl().fetched == 20 - report.fetched
    assert all(f"Note {page.id}.".encode() in page.body for page in herbarium.store.read(herbarium.store.index()))


@pytest.mark.parametrize("pattern", ["pages/index.jsonl", "pages/frontier.json", "pace/*.json"])
def test_a_cut_file_of_the_crawlers_own_is_made_again(herbarium, tmp_path, pattern):
    herbarium.add(4)
    herbarium.crawl()
    (file,) = tmp_path.glob(pattern)
    file.write_bytes(file.read_bytes()[:20])
    herbarium.add(1)
    assert (herbarium.crawl().stopped, herbarium.asked, herbarium.missing) == (None, [5], [])


CRAWL = """
import json, sys
from pathlib import Path
from ner_core.crawl import crawler
from ner_core.crawl import fetcher
from ner_core.crawl import sites
from ner_core.crawl import store
folder = Path(sys.argv[2])
site = sites.site_named(None, json.loads(sys.argv[1]))
crawler.crawl(site, "ferns", store.PageStore(folder / "pages"), fetcher.Politeness(delay=0), folder / "pace")
"""


def test_killed_crawls_end_with_every_page(herbarium, server):
    herbarium.add(30)
    routes, chance = dict(server.routes), random.Random(1)
    server.routes.clear()

    def answer_then_kill(handler):
        handler.answer(*(200, routes[handler.path]) if handler.path in routes else (404,))
        if len(server.requests) == fatal_request:
            handler.connection.shutdown(1)
            server.closing.wait(pause)
            process.kill()

    server.otherwise = answer_then_kill
    for _ in range(3):
        server.requests.clear()
        fatal_request, pause = chance.randint(4, 9), chance.random() * 0.004
        process = subprocess.Popen([sys.executable, "-c", CRAWL, json.dumps(herbarium.settings), herbarium.folder])
        assert process.wait() == -signal.SIGKILL
    fatal_request = None
    assert herbarium.crawl().fetched < 30
    pages = herbarium.store.read(herbarium.store.index())
    assert {page.id: page.body.decode() for page in pages} == {
        str(n): routes[f"/specimen?no={n}"] for n in range(1, 31)
    }
