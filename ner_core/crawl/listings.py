"""Finding pages in a paged listing: from the front while there is news, then on from where a full walk stopped."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from ner_core.crawl.addresses import absolute
from ner_core.crawl.challenge import refuse_challenge
from ner_core.crawl.faults import FetchError, NotFoundError
from ner_core.crawl.frontier import Place
from ner_core.crawl.scout import Scout
from ner_core.crawl.sites import ListedLink
from ner_core.formats.markup import soup_of


class _Sheet(NamedTuple):
    """What one page of a listing says."""

    url: str
    links: list[ListedLink]
    next_url: str | None
    page_count: int | None


def _read(scout: Scout, url: str) -> _Sheet:
    reply = scout.read(url)
    source, paging = reply.source, scout.site.paging
    soup = soup_of(source)

    def addresses(selector: str) -> list[str]:
        """A selector may name the links, or what holds them."""
        tags = (tag for found in soup.select(selector) for tag in (found, *found.find_all("a")))
        return [str(tag["href"]) for tag in tags if tag.has_attr("href")]

    base = absolute(reply.url, next(iter(addresses("base")), "")) or reply.url
    links = [link for address in addresses(scout.site.links) if (link := scout.link(base, address))]
    if not links:
        refuse_challenge(url, source)
    onward = addresses(paging.next) if paging.next else []
    count = re.search(paging.count, source) if paging.count else None
    next_url = absolute(base, onward[0]) if onward else None
    return _Sheet(url, links, next_url, int(count[1]) if count and (count[1] or "").isdecimal() else None)


def _numbered(scout: Scout, listing: str, number: int, templates: list[str], seen: set[str]) -> _Sheet | None:
    """Page `number`, by the first template that gives further links. That one is tried first from then on."""
    n = str(number - 2 + scout.site.paging.second_page)
    for template in templates:
        address = template.replace("{n}", n)
        first_page = scout.site.full(listing)
        if "?" in listing and address.startswith("&"):
            address = first_page + address
        try:
            sheet = _read(scout, absolute(first_page, address) or address)
        except NotFoundError:
            continue
        # Past the end, many sites repeat a page instead of answering 404.
        if any(link.id not in seen for link in sheet.links):
            templates.sort(key=template.__ne__)
            return sheet
    return None


def _pages(scout: Scout, listing: str, start: Place) -> Iterator[tuple[Place, bool]]:
    """Queue each page's links from `start` to the end; yield the page, and whether it had a new link."""
    sheet = _read(scout, scout.site.full(start.address))
    if not sheet.links:
        raise FetchError(sheet.url, "no links to pages", "check the site's page, paths and links", lasting=True)
    number, templates = start.number, list(scout.site.paging.templates)
    seen: set[str] = set()
    visited: set[str] = set()
    while True:
        seen.update(link.id for link in sheet.links)
        visited.add(sheet.url)
        yield Place(scout.site.short(sheet.url), number), scout.queue(scout.in_window(sheet.links))
        number += 1
        if sheet.page_count is not None and number > sheet.page_count:
            return
        if sheet.next_url and sheet.next_url not in visited:
            following = _read(scout, sheet.next_url)
            if not any(link.id not in seen for link in following.links):
                return
            sheet = following
        elif numbered := _numbered(scout, listing, number, templates, seen):
            sheet = numbered
        elif sheet.page_count and templates:
            raise FetchError(sheet.url, f"page {number} of {sheet.page_count} was not found", "check the site's paging")
        else:
            return


def _read_front(scout: Scout, listing: str) -> bool:
    """Read until a page has nothing new, and say whether the listing ended first."""
    cursors = scout.frontier.cursors
    before = cursors.get(listing)
    for place, any_new in _pages(scout, listing, Place(listing, 1)):
        if not any_new:
            cursors.pop(listing, None)
            cursors.update({listing: before} if before else {})
            return False
        cursors[listing] = place  # if the crawl stops now, known links no longer show that the rest is known
    return True


def walk_listing(scout: Scout, listing: str) -> Iterator[None]:
    """Yield whenever there are queued links to fetch."""
    front, frontier = Place(listing, 1), scout.frontier
    if scout.window:  # links of other days are passed over, so this walk settles nothing
        yield from (None for _ in _pages(scout, listing, front))
        return
    if frontier.is_due(listing, scout.site.paging.reread_days):
        frontier.cursors.setdefault(listing, front)
    if frontier.cursors.get(listing) == front or not _read_front(scout, listing):
        if listing not in frontier.cursors:
            yield
            return
        try:
            for place, _ in _pages(scout, listing, frontier.cursors[listing]):
                frontier.cursors[listing] = place
                yield
        except FetchError as error:
            if error.lasting:  # the listing has shrunk or moved
                frontier.cursors[listing] = front
            raise
    del frontier.cursors[listing]
    frontier.walked_at[listing] = time.time()
    yield
