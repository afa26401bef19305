"""A scriptable loopback server, and a small site on it that is unlike the two built-in ones."""

import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import pytest

from ner_core.crawl.crawler import crawl
from ner_core.crawl.fetcher import Politeness
from ner_core.crawl.sites import site_named
from ner_core.crawl.store import PageStore


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.moments.append(time.monotonic())
        self.server.agents.add(self.headers["User-Agent"])
        self.server.logins.add(self.headers["Authorization"])
        route = self.server.routes.get(self.path, self.server.otherwise)
        with suppress(ConnectionError):
            if callable(route):
                route(self)
            else:
                self.answer(*route if isinstance(route, tuple) else (200, route))

    do_POST = do_GET

    def answer(self, status, body="", headers=None):
        self.send_response_only(status)
        for name, value in {"Content-Type": "text/html", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *args):
        pass


class Server(ThreadingTCPServer):
    """`routes` maps a path to a body, to (status, body, headers), or to a function of the handler."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.routes, self.otherwise = {}, (404,)
        self.requests, self.moments, self.agents, self.logins = [], [], set(), set()
        self.closing = threading.Event()


@pytest.fixture
def start_server():
    with ExitStack() as stack:

        def start():
            server = stack.enter_context(Server())
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
            stack.callback(server.shutdown)
            stack.callback(server.closing.set)
            return server

        yield start


@pytest.fixture
def server(start_server):
    return start_server()


class Herbarium:
    """Specimens at /specimen?no=N, listed three to a page, newest first."""

    def __init__(self, server, folder):
        self.server, self.folder, self.numbers = server, folder, []
        self.store = PageStore(folder / "pages")
        self.settings = {
            "base_url": server.url,
            "page": r"^/specimen\?no=(?P<id>\d+)",
            "sections": {"ferns": {"listings": "/ferns"}},
            "paging": {"next": "a[rel=next]"},
            "text": ".notes",
            "fields": {"collector": {"label": "Collector"}},
        }

    def add(self, count, at=0):
        self.numbers[at:at] = range(len(self.numbers) + count, len(self.numbers), -1)
        routes = self.server.routes
        for number in self.numbers:
            routes[f"/specimen?no={number}"] = (
                f"<h1>Fern {number}</h1><dl><dt>Collector</dt><dd>Team {number}</dd></dl><p class=notes>Note {number}."
            )
        for page, start in enumerate(range(0, len(self.numbers), 3), 1):
            links = "".join(f"<a href='specimen?no={number}#top'>x</a>" for number in self.numbers[start : start + 3])
            onward = f"<a rel=next href='?p={page + 1}'>more</a>" if start + 3 < len(self.numbers) else ""
            routes["/ferns" if page == 1 else f"/ferns?p={page}"] = links + onward

    @property
    def site(self):
        return site_named(None, self.settings)

    @property
    def missing(self):
        return sorted(number for number in self.numbers if str(number) not in self.store.index())

    def crawl(self, since=None, until=None, **politeness):
        self.server.requests.clear()
        manners = Politeness(**{"delay": 0, **politeness})
        return crawl(self.site, "ferns", self.store, manners, self.folder / "pace", since, until)

    def list_in_sitemap(self, lastmods, path="/sitemap.xml"):
        """Use a sitemap in place of the listing. `lastmods` has one for each specimen, by its number."""
        self.settings |= {"sections": {"ferns": {}}, "sitemap": {}}
        self.server.routes[path] = "<urlset>{}</urlset>".format(
            "".join(
                f"<url><loc>{self.server.url}/specimen?no={number}</loc><lastmod>{lastmod}</lastmod></url>"
                for number, lastmod in lastmods.items()
            )
        )

    @property
    def asked(self):
        """The specimens that the last crawl asked for."""
        return sorted(int(path.rpartition("=")[2]) for path in self.server.requests if "specimen" in path)


@pytest.fixture
def days_pass(monkeypatch):
    def move_clock(days):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + days * 86_400)

    return move_clock


@pytest.fixture
def herbarium(server, tmp_path):
    return Herbarium(server, tmp_path)
