"""Polite fetching: robots.txt, the pace, Retry-After, and no request to a host that was not configured."""

import time
from collections.abc import Collection, Mapping
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from importlib.metadata import version
from pathlib import Path
from string import punctuation
from typing import Any, Self
from urllib.parse import quote

from protego import Protego
from pydantic import Field
from urllib3.util import parse_url

from ner_core.crawl.addresses import absolute, host_of
from ner_core.crawl.challenge import refuse_challenge
from ner_core.crawl.download import Ask, Reply, Session, download
from ner_core.crawl.faults import BlockedError, FetchError, NotFoundError, StopError, UnavailableError
from ner_core.crawl.pace import LONGEST_HOLD, Pace
from ner_core.settings import Settings

AGENT = "evertag"
_MAX_REDIRECTS = 5
_ROBOTS_BYTES = 2**20  # RFC 9309 asks for at least the first 500 KiB
_BLOCK_STATUSES = (401, 403, 412, 418, 428, 521)  # 412 and 521 carry the script challenges of Chinese firewalls


class Politeness(Settings):
    delay: float = Field(
        default=2.0, ge=0, allow_inf_nan=False, description="Seconds from one answer to the next request to that host."
    )
    timeout: float = Field(default=30.0, gt=0, le=3600, description="Seconds for a whole answer, however slow.")
    attempts: int = Field(default=3, ge=1, le=10, description="Tries after HTTP 408, 429, 5xx or a failed connection.")
    max_wait: float = Field(
        default=120.0, ge=0, description="Seconds of `Retry-After` or `Crawl-delay` to wait for; more stop the crawl."
    )
    max_pages: int = Field(default=500, ge=0, description="Pages in one crawl of one domain, revisits included.")
    max_listing_pages: int = Field(default=1000, ge=10, description="Listing pages, feeds and sitemaps in one crawl.")
    max_page_bytes: int = Field(default=5_000_000, gt=0, description="A page's size after decompression.")
    revisit_days: float = Field(default=7, ge=0, description="Days before a stored page is checked for edits unasked.")
    max_revisits: int = Field(default=20, ge=0, description="Such checks in a day, for one domain.")
    contact: str = Field(default="", pattern=r"^[ -~]*$", description="An e-mail or web address for the site's owner.")


class Fetcher:
    def __init__(self, hosts: Collection[str], politeness: Politeness, pace_folder: Path) -> None:
        self._politeness = politeness
        self._hosts = hosts
        self._pace = cache(lambda host: Pace(pace_folder, host, politeness.delay, politeness.max_wait))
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
        return bool(self._rules(url).can_fetch(url, AGENT))

    def sitemaps(self, url: str) -> list[str]:
        """Those that the robots.txt of `url`'s host names."""
        return [address for named in self._rules(url).sitemaps if (address := absolute(url, named))]

    def fetch(
        self, url: str, payload: Any = None, max_bytes: int | None = None, conditions: Mapping[str, str] | None = None
    ) -> Reply:
        """HTTP 200 or, with `conditions`, 304. FetchError costs this address only; StopError ends the crawl."""
        reply = self._follow(url, Ask(max_bytes or self._politeness.max_page_bytes, payload, conditions))
        if reply.status in (200, 203) or (conditions and reply.status == 304):
            return reply
        raise FetchError(reply.url, f"HTTP {reply.status}", lasting=True)

    def _rules(self, url: str) -> Protego:
        host = host_of(url)
        if host not in self._robots:
            self._robots[host] = self._read_robots(url)
        return self._robots[host]

    def _read_robots(self, url: str) -> Protego:
        """As RFC 9309 has it: UTF-8 whatever the header says, and no rules if the file is unavailable."""
        address = f"{parse_url(url).scheme}://{host_of(url)}/robots.txt"
        try:
            body = self._follow(address, Ask(_ROBOTS_BYTES, cut=True), for_robots=True).body
        except UnavailableError:
            body = b""
        except FetchError as error:
            raise StopError(f"Nothing is fetched while robots.txt cannot be read. {error}") from error
        lines = body.splitlines()
        if len(body) == _ROBOTS_BYTES:
            lines.pop()  # half a rule would be a wider rule
        rules = Protego.parse(b"\n".join(lines).decode("utf-8-sig", "replace"))
        delay = rules.crawl_delay(AGENT) or 0
        if delay > max(self._politeness.max_wait, self._politeness.delay):
            raise StopError(f"{address} asks for {delay:g} s between requests: raise max_wait to crawl that slowly.")
        self._pace(host_of(url)).slow_to(delay)
        return rules

    def _follow(self, first: str, ask: Ask, *, for_robots: bool = False) -> Reply:
        """The answer at the end of any redirects, if it is no error. Only robots.txt may lead to a twin of the host."""
        base, target = "", first
        for _ in range(_MAX_REDIRECTS + 1):
            url = absolute(base, target)
            if url is None or not (host_of(url) in self._hosts or (for_robots and _is_robots_of(first, url))):
                raise FetchError(first, "on another host", f"{target}; allow it under hosts", lasting=True)
            if not (for_robots or self.allows(url)):
                raise FetchError(url, "forbidden by robots.txt", lasting=True)
            reply = self._with_retries(url, ask)
            if reply.status in (404, 410):
                raise NotFoundError(url, reply.status)
            if reply.status // 100 == 2 or reply.status == 304:
                return reply
            if reply.status // 100 != 3 or "Location" not in reply.headers:
                raise UnavailableError(url, f"HTTP {reply.status}", lasting=True)
            # http.client reads headers as Latin-1; quoting gives the server its own bytes back.
            base, target = url, quote(reply.headers["Location"], safe=punctuation, encoding="latin-1")
        raise UnavailableError(first, "redirect loop", f"over {_MAX_REDIRECTS} redirects")

    def _with_retries(self, url: str, ask: Ask) -> Reply:
        pace = self._pace(host_of(url))
        for attempt in range(1, self._politeness.attempts + 1):
            with pace.turn():
                try:
                    reply = download(self._session, url, ask, self._politeness.timeout)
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


def _is_robots_of(site: str, url: str) -> bool:
    """RFC 9309 would follow robots.txt anywhere, but a site could then aim the crawler at a private network."""
    own, other = ((parse_url(address).host or "").removeprefix("www.") for address in (site, url))
    return own == other and (parse_url(url).path or "").endswith(".txt")


def _retry_after(reply: Reply) -> float:
    """The seconds asked for. A date is read against the server's own clock, since that or ours may be wrong."""
    header = reply.headers.get("Retry-After", "").strip() if reply.status not in (200, 304) else ""
    if header.isdecimal():
        return min(float(header), LONGEST_HOLD)
    then, now = (parsedate_tz(stamp) for stamp in (header, reply.headers.get("Date", "")))
    try:
        seconds = mktime_tz(then) - (mktime_tz(now) if now else time.time()) if then else 0
    except ValueError, OverflowError:
        return 0
    return min(max(seconds, 0), LONGEST_HOLD if now else 86_400)


def _refuse_block(reply: Reply) -> None:
    if reply.status in _BLOCK_STATUSES:
        raise BlockedError(reply.url, f"HTTP {reply.status}")
    if reply.status in (202, 503):
        refuse_challenge(reply.url, reply.source)
