import shutil
import subprocess
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

COMPLAINTS = {
    "busy": "HTTP 429, too many requests",
    "broken": "HTTP 500",
    "slow": "too slow",
    "endless": "too large",
    "loop": "redirect loop",
}


def survived(*arguments, under=()):
    """How many faults benchmarks/faults.py checked. It fails at the first that did harm."""
    command = [*under, sys.executable, "-m", "benchmarks.faults", *arguments]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, encoding="utf-8")
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.count("% |")


def test_a_killed_run_is_finished_by_the_next():
    assert survived("kill", "--count", "2") == 2


def test_a_full_disk_is_named_and_loses_nothing():
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("a small disk needs a mount namespace, and this system gives none")
    assert survived("full-disk", "--count", "1", under=private) == 1


class FaultySite(BaseHTTPRequestHandler):
    """Each section lists two pages, and the older one has the section's fault."""

    def answer(self, status, body="", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        section, _, page = self.path[1:].partition("/")
        fault = section if page == "2.html" and self.server.faulty else None
        if section not in COMPLAINTS:
            self.answer(404)
        elif not page:
            self.answer(200, '<a href="1.html">一</a><a href="2.html">二</a>')
        elif fault in ("slow", "endless"):
            self.answer(200)
            with suppress(OSError):
                while self.server.faulty:
                    self.wfile.write(b" " * (1 if fault == "slow" else 1 << 20))
                    time.sleep(0.05)
        elif fault:
            self.answer({"busy": 429, "broken": 500, "loop": 302}[fault], Location=self.path)
        else:
            self.answer(200, "<h1>铜鼎</h1><p>这件商代兽面纹铜鼎于1976年在河南安阳出土。</p>")

    def log_message(self, *arguments):
        pass


def test_each_fault_of_a_site_is_named_and_its_page_is_fetched_later(museum):
    def pages():
        documents = museum.table("documents")
        return sorted("/".join(url.split("/")[-2:]) for url in documents.url)

    with ThreadingHTTPServer(("127.0.0.1", 0), FaultySite) as server:
        server.faulty = True
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        site = {
            "base_url": f"http://127.0.0.1:{server.server_port}",
            "page": r"/(?P<id>\d)\.html$",
            "sections": {name: {"listings": [f"/{name}/"], "paths": f"^/{name}/"} for name in COMPLAINTS},
            "title": "h1",
            "text": "p",
        }
        with museum.config() as config:
            crawl = {"delay": 0, "timeout": 5, "max_page_bytes": 100_000}
            config["tracks"]["relics"] |= {"sources": [{"site": site}], "crawl": crawl}
        try:
            lines = museum.run(fails=True).splitlines()
            for name, complaint in COMPLAINTS.items():
                assert any(
                    f"pages[{name}]" in line and f"/{name}/2.html" in line and complaint in line for line in lines
                )
            assert pages() == sorted(f"{name}/1.html" for name in COMPLAINTS)
            server.faulty = False
            museum.run()
            assert pages() == sorted(f"{name}/{page}.html" for name in COMPLAINTS for page in (1, 2))
        finally:
            server.faulty = False
            server.shutdown()


def test_since_and_until_fill_in_history_from_the_sitemaps(museum, sites):
    source = {"site": "dantri", "domains": ["thoi-su"], "overrides": {"base_url": sites.urls["dantri"]}}
    with museum.config() as config:
        config["tracks"]["relics"]["sources"] = [source]
    museum.run("--domains", "thoi-su", "--since", "2026-01-01", "--until", "2026-01-20")
    # The sample site publishes each Friday. These days are older than all in its feed.
    assert sorted(map(str, museum.table("documents").published)) == ["2026-01-02", "2026-01-09", "2026-01-16"]
    assert sum("bai-mau" in path for path in sites.requests) == 3
    assert "/sitemaps/Article-2026-01-01.xml" in sites.requests
    assert "/sitemaps/Article-2026-03-01.xml" not in sites.requests
