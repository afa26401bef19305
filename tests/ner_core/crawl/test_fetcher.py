import subprocess
import sys
import time
from itertools import pairwise

import pytest

from ner_core import EvertagError
from ner_core.crawl.fetcher import Fetcher, Politeness


def fetcher_of(server, folder, **politeness):
    return Fetcher([server.url.removeprefix("http://")], Politeness(**{"delay": 0, **politeness}), folder)


@pytest.fixture
def sleeps(monkeypatch):
    """The pauses asked for, which are not taken."""
    asked = []
    monkeypatch.setattr(time, "sleep", lambda seconds: asked.append(round(seconds)) if seconds > 0.5 else None)
    return asked


def test_it_says_who_it_is(herbarium, server):
    herbarium.add(1)
    herbarium.crawl(contact="data@museum.example")
    (agent,) = server.agents
    assert agent.startswith("evertag/") and agent.endswith(" (+data@museum.example)")
    with pytest.raises(ValueError, match="contact"):
        Politeness(contact="a\r\nCookie: b")


def test_robots_rules_hold_for_links_and_redirects(herbarium, server):
    herbarium.add(3)
    server.routes["/robots.txt"] = "\ufeffUser-agent: *\nAllow: /\nDisallow: /*no=2$\nDisallow: /private"
    server.routes["/specimen?no=3"] = (302, "", {"Location": "/public/../private"})
    assert herbarium.crawl().skipped == {"forbidden by robots.txt": 2}
    assert server.requests == ["/robots.txt", "/ferns", "/specimen?no=3", "/specimen?no=1"]


def test_dantris_saved_robots_rules(server, tmp_path, shared_data):
    server.routes["/robots.txt"] = (shared_data / "pages" / "dantri" / "robots.txt").read_bytes()
    with fetcher_of(server, tmp_path) as fetcher:
        paths = ["/the-thao/trang-2.htm", "/the-thao.htm", "/rss/the-thao.rss", "/the-thao/a-20260307080054340.htm"]
        assert [fetcher.allows(server.url + path) for path in paths] == [False, True, True, True]


@pytest.mark.parametrize("status", [403, 429, 500])
def test_nothing_is_fetched_while_robots_is_unreadable(herbarium, server, status):
    herbarium.add(1)
    server.routes["/robots.txt"] = (status,)
    assert f"HTTP {status}" in herbarium.crawl().stopped
    assert set(server.requests) == {"/robots.txt"}


def allowed(server, folder, *paths):
    with fetcher_of(server, folder) as fetcher:
        return [fetcher.allows(server.url + path) for path in paths]


@pytest.mark.parametrize("charset", ["iso-8859-1", "gb2312", "utf-16"])
def test_robots_is_utf8_whatever_its_header_says(server, tmp_path, charset):
    headers = {"Content-Type": f"text/plain; charset={charset}"}
    server.routes["/robots.txt"] = (200, b"# \xff\n" + "User-agent: *\rDisallow: /铜".encode(), headers)
    assert allowed(server, tmp_path, "/%E9%93%9C/1", "/a") == [False, True]


@pytest.mark.parametrize("answer", [(204,), (400,), (410,), (302, "", {"Location": "/robots.txt"})])
def test_an_empty_or_unavailable_robots_forbids_nothing(server, tmp_path, answer):
    server.routes["/robots.txt"] = answer
    assert allowed(server, tmp_path, "/a") == [True]


def test_robots_may_have_moved_to_another_host(server, start_server, tmp_path):
    other = start_server()
    other.otherwise = "User-agent: *\nDisallow: /a"
    server.routes["/robots.txt"] = (301, "", {"Location": f"{other.url}/robots.txt"})
    assert allowed(server, tmp_path, "/a", "/b") == [False, True]
    server.routes["/robots.txt"] = (301, "", {"Location": f"{other.url}/login"})
    with pytest.raises(EvertagError, match="on another host"):
        allowed(server, tmp_path, "/a")
    assert other.requests == ["/robots.txt"]


def test_a_large_robots_is_read_up_to_a_whole_line(server, tmp_path):
    start, torn = "User-agent: *\n#" + "x" * 600_000 + "\nDisallow: /a\n#", "\nDisallow: /"
    server.routes["/robots.txt"] = start.ljust(2**20 - len(torn), "x") + torn + "private\n" + "#" * 2**20
    assert allowed(server, tmp_path, "/a", "/b") == [False, True]


def test_no_login_of_netrc_is_sent(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server.routes["/a"] = "a"
    hosts = [server.url.removeprefix("http://"), "museum.example"]  # with a real host, the environment is read
    with Fetcher(hosts, Politeness(delay=0), tmp_path) as fetcher:
        fetcher.fetch(f"{server.url}/a")
    assert server.logins == {None}


def test_it_stays_on_the_configured_hosts(herbarium, server, start_server):
    other = start_server()
    other.otherwise = "<p class=notes>Elsewhere."
    herbarium.add(3)
    host, other_host = (each.url.removeprefix("http://") for each in (server, other))
    server.routes["/ferns"] += (
        f"<a href='{other.url}/specimen?no=7'>x</a><a href='http://{host}@{other_host}/specimen?no=8'>x</a>"
        f"<a href='http://{other_host}\\@{host}/specimen?no=9'>x</a>"
    )
    server.routes["/specimen?no=1"] = (302, "", {"Location": f"//{other_host}/moved"})
    report = herbarium.crawl()
    assert (other.requests, list(herbarium.store.index())) == ([], ["2", "3"])
    assert report.skipped["on another host"] >= 3

    herbarium.settings["hosts"] = [other.url]
    herbarium.crawl()
    assert other.requests[0] == "/robots.txt"
    assert {"1", "7"} <= set(herbarium.store.index())


def test_a_redirect_to_a_path_in_utf8_is_followed(server, tmp_path):
    server.routes |= {"/a": (301, "", {"Location": "/铜".encode().decode("latin-1")}), "/%E9%93%9C": "found"}
    with fetcher_of(server, tmp_path) as fetcher:
        assert fetcher.fetch(f"{server.url}/a").body == b"found"


@pytest.mark.parametrize(("robots", "pause"), [("", 2), ("User-agent: evertag\nCrawl-delay: 9", 9)])
def test_the_pause_is_two_seconds_unless_robots_asks_for_more(server, tmp_path, sleeps, robots, pause):
    server.routes |= {"/robots.txt": robots, "/a": "a"}
    with fetcher_of(server, tmp_path, delay=Politeness().delay) as fetcher:
        fetcher.fetch(f"{server.url}/a")
        fetcher.fetch(f"{server.url}/a")
    assert sleeps == [pause, pause]


def test_a_short_retry_after_is_waited_out(server, tmp_path, sleeps):
    answers = iter([(429, "", {"Retry-After": "40"}), (200, "now")])
    server.routes["/a"] = lambda handler: handler.answer(*next(answers))
    with fetcher_of(server, tmp_path) as fetcher:
        assert fetcher.fetch(f"{server.url}/a").body == b"now"
    assert sleeps == [40]


@pytest.mark.parametrize("header", ["86400", "Fri, 31 Dec 2100 23:59:59 GMT"])
def test_a_long_retry_after_holds_for_later_crawls(server, tmp_path, header):
    server.routes["/a"] = (503, "", {"Retry-After": header})
    for _ in range(2):
        with fetcher_of(server, tmp_path) as fetcher, pytest.raises(EvertagError, match="Retry-After"):
            fetcher.fetch(f"{server.url}/a")
    assert server.requests == ["/robots.txt", "/a"]


def test_a_retry_after_date_is_read_by_the_servers_clock(server, tmp_path, sleeps):
    stamps = {"Date": "Fri, 31 Dec 2100 23:59:00 GMT", "Retry-After": "Fri, 31 Dec 2100 23:59:40 GMT"}
    answers = iter([(429, "", stamps), (200, "now")])
    server.routes["/a"] = lambda handler: handler.answer(*next(answers))
    with fetcher_of(server, tmp_path) as fetcher:
        assert fetcher.fetch(f"{server.url}/a").body == b"now"
    assert sleeps == [40]


def test_a_retry_after_noted_under_a_wrong_clock_lasts_only_as_long_as_was_asked(herbarium, server, days_pass):
    server.routes["/ferns"] = (503, "", {"Retry-After": "3600"})
    days_pass(365)
    herbarium.crawl()
    days_pass(-365)
    herbarium.add(1)
    assert "Retry-After" in herbarium.crawl().stopped
    days_pass(1 / 24)
    assert herbarium.crawl().fetched == 1


WORKER = """
import sys, time
from pathlib import Path
from ner_core.crawl.fetcher import Fetcher
from ner_core.crawl.fetcher import Politeness
url, folder, skew = sys.argv[1:]
clock = time.time
time.time = lambda: clock() + float(skew)
print(flush=True)
input()
with Fetcher([url.removeprefix("http://")], Politeness(delay=0.05), Path(folder)) as fetcher:
    for _ in range(5):
        fetcher.fetch(url + "/a")
"""


def test_processes_with_different_clocks_keep_one_pace(server, tmp_path):
    server.routes["/a"] = "a"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, server.url, tmp_path, skew], **pipes) for skew in "09"]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
        worker.stdin.flush()
    for worker in workers:
        worker.communicate()
    assert len(server.moments) == 12
    # A lower bound, which a slow machine can only make easier.
    assert min(later - earlier for earlier, later in pairwise(server.moments)) >= 0.05


def test_robots_cannot_send_the_crawler_to_a_host_of_another_name(herbarium, server):
    herbarium.add(1)
    elsewhere = server.url.replace("127.0.0.1", "localhost")
    server.routes["/robots.txt"] = (302, "", {"Location": f"{elsewhere}/inner.txt"})
    assert "allow it under hosts" in herbarium.crawl().stopped
    assert server.requests == ["/robots.txt"]
