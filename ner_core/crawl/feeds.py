"""Finding pages in an RSS or Atom feed, and noticing when it has moved on further than it reaches back."""

from calendar import timegm
from collections.abc import Iterator
from datetime import date, timedelta
from email.utils import parsedate_to_datetime
from io import BytesIO

import feedparser

from ner_core.crawl.addresses import date_in
from ner_core.crawl.challenge import refuse_challenge
from ner_core.crawl.faults import FetchError
from ner_core.crawl.frontier import Period
from ner_core.crawl.scout import Scout
from ner_core.crawl.sites import ListedLink


def _day(stamp: str) -> date | None:
    """The day in the site's own zone; feedparser's dates are moved to UTC."""
    try:
        return parsedate_to_datetime(stamp).date()
    except ValueError:
        return date_in(stamp)


def _dated(link: ListedLink, entry: dict) -> ListedLink:
    """The day of a change stands in for the day of publication only where nothing else gives that."""
    published = _day(entry.get("published", "")) or link.published or _day(entry.get("updated", ""))
    changed = entry.get("updated_parsed")
    return link._replace(published=published, announced=timegm(changed) if changed else 0)


def _note_gap(scout: Scout, links: list[ListedLink]) -> None:
    """If the item that was newest last time has left the feed, others may have come and gone unseen."""
    frontier = scout.frontier
    if frontier.newest_day and all(link.id != frontier.newest_id for link in links):
        if scout.site.sitemap:
            frontier.owe(Period(first=frontier.newest_day - timedelta(1)))  # a day's slack for time zones
        elif not scout.section.listings:
            scout.report.problems.append(
                f"The feed no longer reaches back to {frontier.newest_day}, and no sitemap can fill the gap."
            )
    newest = max(links, key=lambda link: link.published or date.min)
    frontier.first_day = frontier.first_day or frontier.newest_day or newest.published or date.today()
    frontier.newest_id, frontier.newest_day = newest.id, newest.published or date.today()


def read_feed(scout: Scout, address: str) -> Iterator[None]:
    reply = scout.read(scout.site.full(address))
    headers = {"content-type": reply.content_type}
    feed = feedparser.parse(
        BytesIO(reply.body), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    if not feed.get("version"):
        refuse_challenge(reply.url, reply.source)
        raise FetchError(reply.url, "not a feed")
    links = [
        _dated(link, dict(entry))
        for entry in feed.entries
        if (link := scout.link(reply.url, entry.get("link", ""), any_path=True))
    ]
    if feed.entries and not links:
        raise FetchError(reply.url, "no links to pages", "check the site's page and hosts")
    # A feed that was cut short lacks its oldest items, which the gap then covers.
    if links and not scout.window:
        _note_gap(scout, links)
    scout.queue(scout.in_window(links))
    yield
