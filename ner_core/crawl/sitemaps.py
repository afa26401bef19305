"""Finding the pages of given days in a site's sitemaps, a month at a time and newest first."""

import re
import zlib
from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from lxml import etree

from ner_core.crawl.addresses import absolute, date_in
from ner_core.crawl.challenge import refuse_challenge
from ner_core.crawl.download import Reply
from ner_core.crawl.faults import FetchError
from ner_core.crawl.frontier import Period
from ner_core.crawl.scout import Scout
from ner_core.crawl.sites import Link, Sitemap
from ner_core.formats.markup import Element

_MAX_BYTES = 50 * 2**20  # the sitemap protocol's limit
_ANY_TIME = Period()


def _parsed(reply: Reply) -> Element:
    try:
        body = reply.body
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(wbits=31).decompress(body, _MAX_BYTES)
        root = etree.fromstring(body.lstrip(), etree.XMLParser(resolve_entities=False))
        if root.tag.rpartition("}")[2] in ("urlset", "sitemapindex"):
            return root
        detail = f"it starts with <{root.tag}>"
    except (etree.XMLSyntaxError, zlib.error) as error:
        detail = str(error)
    refuse_challenge(reply.url, reply.source)
    raise FetchError(reply.url, "not a sitemap", detail)


def _month(found: re.Match[str]) -> Period:
    """The month that a sitemap's address names, if it names one."""
    try:
        year, month = int(found["year"]), int(found["month"])
        return Period(date(year, month, 1), date(year, month, monthrange(year, month)[1]))
    except (IndexError, TypeError, ValueError):
        return _ANY_TIME


def _possible_days(link: Link, changed: date | None, month: Period) -> Period:
    """A page is published between the day in its address and its last change, within its sitemap's month."""
    days = [day for day in (link.published, changed) if day and month.first <= day <= month.last]
    return Period(min(days), max(days)) if days else month


@dataclass
class _Reading:
    scout: Scout
    sitemap: Sitemap
    unread: defaultdict[Period, list[str]] = field(default_factory=lambda: defaultdict(list))
    seen: set[str] = field(default_factory=set)

    def owed(self, period: Period) -> bool:
        return any(period.overlaps(owed) for owed in self.scout.frontier.periods)

    def read(self, url: str, month: Period) -> None:
        reply = self.scout.read(url, _MAX_BYTES)
        root = _parsed(reply)
        children = [absolute(reply.url, address.text or "") for address in root.iterfind("{*}sitemap/{*}loc")]
        followed = {child: found for child in children if child and (found := re.search(self.sitemap.follow, child))}
        if children and not followed:
            raise FetchError(url, "no sitemap to follow", "check the site's sitemap.follow")
        for child, found in followed.items():
            if child not in self.seen:
                self.seen.add(child)
                self.unread[month if month != _ANY_TIME else _month(found)].append(child)
        self.scout.queue(
            link
            for entry in root.iterfind("{*}url")
            if (link := self.scout.link(reply.url, entry.findtext("{*}loc", "")))
            and self.owed(_possible_days(link, date_in(entry.findtext("{*}lastmod", "")), month))
        )


def fill_periods(scout: Scout, sitemap: Sitemap) -> Iterator[None]:
    """Queue the pages of the frontier's periods. A month whose sitemap fails stays owed."""
    if not scout.frontier.periods:
        return
    reading = _Reading(scout, sitemap)
    index = scout.site.full(sitemap.index)
    reading.seen.add(index)
    reading.read(index, _ANY_TIME)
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
