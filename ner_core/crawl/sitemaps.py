"""Finding the pages of given days in a site's sitemaps, a month at a time and newest first."""

import re
import time
import zlib
from calendar import monthrange
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from lxml import etree

from ner_core.crawl.addresses import absolute, date_in, host_of
from ner_core.crawl.challenge import refuse_challenge
from ner_core.crawl.download import Reply
from ner_core.crawl.faults import FetchError
from ner_core.crawl.frontier import SITEMAPS, Period
from ner_core.crawl.scout import Scout
from ner_core.crawl.sites import ListedLink, Sitemap

_MAX_BYTES = 50 * 2**20  # the sitemap protocol's limit
_ANY_TIME = Period()


class _Listed(NamedTuple):
    sitemaps: list[str]
    pages: list[tuple[str, str]]  # each address, and its lastmod


def _parsed(reply: Reply) -> _Listed:
    try:
        body = reply.body
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(wbits=31).decompress(body, _MAX_BYTES)
        body = body.removeprefix(BOM_UTF8).lstrip()
        if body.startswith((b"http://", b"https://")):  # the text form: an address on each line
            return _Listed([], [(line.decode(errors="replace"), "") for line in body.splitlines() if line.strip()])
        root = etree.fromstring(body, etree.XMLParser(resolve_entities=False))
        if root.tag.rpartition("}")[2] in ("urlset", "sitemapindex"):
            return _Listed(
                [address.text or "" for address in root.iterfind("{*}sitemap/{*}loc")],
                [(url.findtext("{*}loc", ""), url.findtext("{*}lastmod", "")) for url in root.iterfind("{*}url")],
            )
        detail = f"it starts with <{root.tag}>"
    except (etree.XMLSyntaxError, zlib.error) as error:
        detail = str(error)
    refuse_challenge(reply.url, reply.source)
    raise FetchError(reply.url, "not a sitemap", detail)


def _seconds(lastmod: str) -> int:
    try:
        moment = datetime.fromisoformat(lastmod.strip())
    except ValueError:
        moment = datetime.combine(date_in(lastmod) or date(1970, 1, 1), datetime.min.time())
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _month(found: re.Match[str]) -> Period:
    """The month that a sitemap's address names, if it names one."""
    try:
        year, month = int(found["year"]), int(found["month"])
        return Period(date(year, month, 1), date(year, month, monthrange(year, month)[1]))
    except IndexError, TypeError, ValueError:
        return _ANY_TIME


def _possible_days(link: ListedLink, changed: date | None, month: Period) -> Period:
    """A page is published between the day in its address, if any, and its last change, within its sitemap's month."""
    first, last = (day if day and month.overlaps(Period(day, day)) else None for day in (link.published, changed))
    if first:
        return Period(first, max(first, last or first))
    return Period(month.first, last or month.last)


@dataclass
class _Reading:
    scout: Scout
    sitemap: Sitemap
    unread: defaultdict[Period, list[str]] = field(default_factory=lambda: defaultdict(list))
    seen: set[str] = field(default_factory=set)

    def owed(self, period: Period) -> bool:
        return any(period.overlaps(owed) for owed in self.scout.frontier.periods)

    def wanted(self, link: ListedLink, changed: date | None, month: Period) -> bool:
        """A page may be listed long after its lastmod, so all that is not history is taken whenever it is seen."""
        scout = self.scout
        if scout.window:
            return self.owed(_possible_days(link, None if link.published else changed, month))
        days, first_day = _possible_days(link, changed, month), scout.frontier.first_day
        return self.owed(days) or (first_day is not None and first_day <= days.last)

    def read(self, url: str, month: Period) -> None:
        reply = self.scout.read(url, _MAX_BYTES)
        listed = _parsed(reply)
        children = [absolute(reply.url, address) for address in listed.sitemaps]
        followed = {child: found for child in children if child and (found := re.search(self.sitemap.follow, child))}
        if children and not followed:
            raise FetchError(url, "no sitemap to follow", "check the site's sitemap.follow")
        for child, found in followed.items():
            if child not in self.seen:
                self.seen.add(child)
                self.unread[month if month != _ANY_TIME else _month(found)].append(child)
        self.scout.queue(
            link._replace(announced=_seconds(lastmod))
            for address, lastmod in listed.pages
            if (link := self.scout.link(reply.url, address))
            and (link.id in self.scout.stored or self.wanted(link, date_in(lastmod), month))
        )


def _first_sitemaps(scout: Scout, sitemap: Sitemap) -> list[str]:
    site = scout.site
    if sitemap.index:
        return [site.full(sitemap.index)]
    named = [url for url in scout.fetcher.sitemaps(site.base_url) if host_of(url) in site.all_hosts]
    return list(dict.fromkeys(named)) or [site.full("/sitemap.xml")]


def owe_news(scout: Scout) -> None:
    """Where the sitemaps stand in for a feed: the months since the last crawl, and all of them now and then."""
    frontier = scout.frontier
    if frontier.newest_day and not frontier.is_due(SITEMAPS, scout.site.paging.reread_days):
        frontier.owe(Period(frontier.newest_day - timedelta(1)))
    else:
        frontier.owe(_ANY_TIME)
        frontier.walked_at[SITEMAPS] = time.time()
    frontier.first_day, frontier.newest_day = date.min, date.today()


def fill_periods(scout: Scout, sitemap: Sitemap) -> Iterator[None]:
    """Queue the pages of the frontier's periods. A month whose sitemap fails stays owed."""
    if not scout.frontier.periods:
        return
    reading = _Reading(scout, sitemap)
    reading.unread[_ANY_TIME] = _first_sitemaps(scout, sitemap)
    reading.seen.update(reading.unread[_ANY_TIME])
    failed: list[Period] = []
    while reading.unread:
        # Indexes have no month and so come first: every month is known before one is settled.
        month = max(reading.unread, key=lambda period: period.last)
        urls = reading.unread[month]
        while urls and reading.owed(month):
            try:
                reading.read(urls.pop(), month)
            except FetchError as error:
                scout.note_fault(error)
                failed.append(month)
        del reading.unread[month]
        if month != _ANY_TIME and not any(month.overlaps(period) for period in failed):
            scout.frontier.settle(month)
        yield
    scout.frontier.periods = [
        Period(max(owed.first, month.first), min(owed.last, month.last))
        for owed in scout.frontier.periods
        for month in set(failed)
        if owed.overlaps(month)
    ]
    yield
