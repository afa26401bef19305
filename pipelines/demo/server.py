"""Serves the two sample sites on loopback, so that the real crawler can run offline."""

from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Self

from ner_core.errors import EvertagError
from pipelines.demo.pages import SamplePage, dantri_files, museum_files, sample_pages

_FILES_OF = {"chnmuseum": museum_files, "dantri": dantri_files}
_MEDIA_TYPES = {"txt": "text/plain", "xml": "application/xml", "rss": "application/rss+xml"}


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    files: dict[str, Callable[[], str]]
    requests: list[str]


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        self.server.requests.append(self.path)
        if self.path not in self.server.files:
            self.send_error(404)
            return
        body = self.server.files[self.path]().encode()
        media_type = _MEDIA_TYPES.get(self.path.rpartition(".")[2], "text/html")
        self.send_response(200)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The crawler reports its own progress."""


class SampleSites:
    """The museum on `port` and the newspaper on the next, or both on free ports if `port` is 0."""

    def __init__(self, port: int = 0) -> None:
        self.urls: dict[str, str] = {}
        self.requests: list[str] = []  # the paths asked of either site, in order
        self._port = port
        self._pages = {site: sample_pages(site) for site in _FILES_OF}
        self._servers: dict[str, _Server] = {}

    def __enter__(self) -> Self:
        with ExitStack() as started:
            for offset, site in enumerate(_FILES_OF):
                port = self._port and self._port + offset
                try:
                    server = self._servers[site] = started.enter_context(_Server(("127.0.0.1", port), _Handler))
                except OSError as error:
                    raise EvertagError(f"Cannot serve the sample site on port {port}: {error.strerror}") from error
                server.requests = self.requests
                self.urls[site] = f"http://127.0.0.1:{server.server_address[1]}"
                self._rebuild(site)
                Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
                started.callback(server.shutdown)
            self._started = started.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._started.close()

    def publish(self, site: str, domain: str, title: str, text: str) -> str:
        """Add a page, dated a day after the site's newest, and return its address."""
        pages = self._pages[site]
        page = SamplePage(site, domain, len(pages) + 1, pages[0].day + timedelta(1), title, text)
        url = self.urls[site] + page.path
        pages.insert(0, page)
        self._rebuild(site)
        return url

    def _rebuild(self, site: str) -> None:
        self._servers[site].files = dict(_FILES_OF[site](self._pages[site], self.urls[site]))
