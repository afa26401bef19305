"""Polite fetching: robots.txt, the pace, Retry-After, and no request to a host that was not configured."""

from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path
from string import punctuation
from typing import Any, Self
from urllib.parse import quote

from protego import Protego
from pydantic import Field
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry, parse_url

from ner_core.crawl.addresses import absolute, host_of
from ner_core.crawl.challenge import refuse_challenge
from ner_core.crawl.download import Reply, Session, download
from ner_core.crawl.faults import BlockedError, FetchError, NotFoundError, StopError
from ner_core.crawl.pace import Pace
from ner_core.settings import Settings

AGENT = "evertag"
_MAX_REDIRECTS = 5
_LONGEST_RETRY_AFTER = 30 * 86_400
_BLOCK_STATUSES = (401, 403, 412, 418, 428, 521)  # 412 and 521 carry the script challenges of Chinese firewalls


class Politeness(Settings):
    delay: float = Field(default=2.0, ge=0, allow_inf_nan=False)  # seconds from one answer to the next request
    timeout: float = Field(default=30.0, gt=0, le=3600)  # for a whole answer
    attempts: int = Field(default=3, ge=1, le=10)
    max_wait: float = Field(default=120.0, ge=0)  # a longer Retry-After or Crawl-delay stops the crawl
    max_pages: int = Field(default=500, ge=0)  # in one crawl of one domain
    max_listing_pages: int = Field(default=1000, ge=10)  # listings, feeds and sitemaps in one crawl
    max_page_bytes: int = Field(default=5_000_000, gt=0)
    contact: str = Field(default="", pattern=r"^[ -~]*$")  # an e-mail or web address for the site's owner


class Fetcher:
    def __init__(self, hosts: Collection[str], politeness: Politeness, pace_folder: Path) -> None:
        self._politeness = politeness
        self._paces = {host: Pace(pace_folder, host, politeness.delay, politeness.max_wait) for host in hosts}
        self._robots: dict[str, Protego] = {}
        self._session = Session()
        contact = f" (+{politeness.contact})" if politeness.contact else ""
        self._session.headers["User-Agent"] = f"{AGENT}/{version('evertag')}{contact}"
        # A proxy from the environment cannot reach this machine's loopback.
        self._session.trust_env = any(parse_url(host).host not in ("127.0.0.1", "localhost") for host in hosts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._session.close()

    def allows(self, url: str) -> bool:
        """Whether robots.txt lets this crawler fetch `url`, which must be on a configured host."""
        host = host_of(url)
        if host not in self._robots:
            self._robots[host] = self._read_robots(url)
        return bool(self._robots[host].can_fetch(url, AGENT))

    def fetch(self, url: str, payload: Any = None, max_bytes: int | None = None) -> Reply:
        """A successful answer. FetchError costs this address only; StopError ends the crawl."""
        return self._follow(url, payload, max_bytes or self._politeness.max_page_bytes, obey_robots=True)

    def _read_robots(self, url: str) -> Protego:
        try:
            address = f"{parse_url(url).scheme}://{host_of(url)}/robots.txt"
            rules = Protego.parse(self._follow(address, None, 1_000_000, obey_robots=False).source)
        except NotFoundError:
            return Protego.parse("")
        except FetchError as error:
            raise StopError(f"Nothing is fetched while robots.txt cannot be read. {error}") from error
        delay = rules.crawl_delay(AGENT) or 0
        if delay > max(self._politeness.max_wait, self._politeness.delay):
            raise StopError(f"{address} asks for {delay:g} s between requests: raise max_wait to crawl that slowly.")
        self._paces[host_of(url)].slow_to(delay)
        return rules

    def _follow(self, first: str, payload: Any, max_bytes: int, *, obey_robots: bool) -> Reply:
        base, target = "", first
        for _ in range(_MAX_REDIRECTS + 1):
            url = absolute(base, target)
            if url is None or host_of(url) not in self._paces:
                raise FetchError(first, "on another host", f"{target}; allow it under hosts", lasting=True)
            if obey_robots and not self.allows(url):
                raise FetchError(url, "forbidden by robots.txt", lasting=True)
            reply = self._with_retries(url, payload, max_bytes)
            if reply.status == 200:
                return reply
            if reply.status in (404, 410):
                raise NotFoundError(url, reply.status)
            if reply.status // 100 != 3 or "Location" not in reply.headers:
                raise FetchError(url, f"HTTP {reply.status}", lasting=True)
            # http.client reads headers as Latin-1; quoting gives the server its own bytes back.
            base, target = url, quote(reply.headers["Location"], safe=punctuation, encoding="latin-1")
        raise FetchError(first, "redirect loop", f"over {_MAX_REDIRECTS} redirects")

    def _with_retries(self, url: str, payload: Any, max_bytes: int) -> Reply:
        pace = self._paces[host_of(url)]
        for attempt in range(1, self._politeness.attempts + 1):
            with pace.turn():
                try:
                    reply = download(self._session, url, payload, self._politeness.timeout, max_bytes)
                except FetchError as error:
                    if error.reason == "connection failed" and attempt < self._politeness.attempts:
                        continue
                    raise
                busy = reply.status in (408, 429) or reply.status >= 500
                asked = _retry_after(reply)
                if asked or busy:
                    pace.hold_off(asked or min(pace.delay * 2**attempt, self._politeness.max_wait))
            _refuse_block(reply)
            if not busy:
                return reply
            if asked > self._politeness.max_wait:
                raise StopError(f"{url} answered HTTP {reply.status}, with a Retry-After of {asked:,.0f} s.")
        if reply.status == 429:
            raise BlockedError(url, "HTTP 429, too many requests")
        raise FetchError(url, f"HTTP {reply.status}", f"asked {self._politeness.attempts} times")


def _retry_after(reply: Reply) -> float:
    try:
        header = reply.headers.get("Retry-After", "0") if reply.status != 200 else "0"
        return Retry(retry_after_max=_LONGEST_RETRY_AFTER).parse_retry_after(header)
    except (InvalidHeader, ValueError, OverflowError):
        return 0


def _refuse_block(reply: Reply) -> None:
    if reply.status in _BLOCK_STATUSES:
        raise BlockedError(reply.url, f"HTTP {reply.status}")
    if reply.status in (202, 503):
        refuse_challenge(reply.url, reply.source)
