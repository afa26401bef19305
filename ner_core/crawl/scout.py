"""What the readers of listings, feeds and sitemaps share: fetching within a budget, and queueing the links found."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ner_core.crawl.addresses import absolute, host_of
from ner_core.crawl.download import Reply
from ner_core.crawl.faults import FetchError, StopError
from ner_core.crawl.fetcher import Fetcher
from ner_core.crawl.frontier import Frontier, Period, Waiting
from ner_core.crawl.sites import ListedLink, Section, Site
from ner_core.crawl.visits import Visits

_MOST_FAULTS_IN_A_ROW = 5
Kind = Literal["listings", "pages"]  # counted apart, since a cache may serve one while the other is down


@dataclass
class CrawlReport:
    fetched: int = 0
    edited: int = 0  # stored pages that now read otherwise, and got a further copy
    known: int = 0  # links to pages that were stored before this crawl
    skipped: Counter[str] = field(default_factory=Counter)  # pages, by reason
    problems: list[str] = field(default_factory=list)
    stopped: str | None = None  # why the crawl could not go on: a block, an outage or the disk
    capped: bool = False  # a cap was reached, which is no fault: the next crawl goes on from there


class CapReachedError(Exception):
    """This crawl has made as many requests as it may."""


@dataclass
class Scout:
    site: Site
    section: Section
    fetcher: Fetcher
    frontier: Frontier
    report: CrawlReport
    stored: Visits
    window: Period | None  # the days that the user asked for
    reads_left: int
    found_any: bool = False
    began: float = field(default_factory=lambda: time.time())
    _faults_in_a_row: Counter[Kind] = field(default_factory=Counter)
    _new: set[str] = field(default_factory=set)
    _counted: set[str] = field(default_factory=set)

    def read(self, url: str, max_bytes: int | None = None) -> Reply:
        if self.reads_left == 0:
            raise CapReachedError
        self.reads_left -= 1
        return self.fetch(url, "listings", max_bytes)

    def fetch(
        self, url: str, kind: Kind, max_bytes: int | None = None, conditions: Mapping[str, str] | None = None
    ) -> Reply:
        reply = self.fetcher.fetch(url, max_bytes=max_bytes, conditions=conditions)
        self._faults_in_a_row[kind] = 0
        return reply

    def note_fault(self, error: FetchError, kind: Kind = "listings") -> None:
        """Report it, and stop asking a site that seems to be down."""
        self.report.problems.append(str(error))
        self._faults_in_a_row[kind] += not error.lasting
        if self._faults_in_a_row[kind] >= _MOST_FAULTS_IN_A_ROW:
            raise StopError(f"{_MOST_FAULTS_IN_A_ROW} addresses failed in a row. The last was {error}")

    def link(self, base: str, address: str, *, any_path: bool = False) -> ListedLink | None:
        """The page that `address` points to, if it is one of this domain's."""
        url = absolute(base, address)
        if url is None or (link := self.site.link(url)) is None:
            return None
        if host_of(url) not in self.site.all_hosts:
            self.report.skipped["on another host"] += self._first_sight(url)
            return None
        return link if any_path or re.search(self.section.paths, self.site.path(url)) else None

    def in_window(self, links: Iterable[ListedLink]) -> list[ListedLink]:
        """Those of the days asked for; a link with no date may be of any day."""
        first, last = self.window or Period()
        return [link for link in links if link.published is None or first <= link.published <= last]

    def queue(self, links: Iterable[ListedLink]) -> bool:
        """Queue the links, and say whether any was unknown when this crawl began."""
        self.found_any = True
        any_new = False
        for link in links:
            address = self.site.short(link.url)
            if link.id in self.frontier.waiting:
                if self._first_sight(link.id):  # it may have moved since it failed
                    self.frontier.waiting[link.id].address = address
            elif link.id in self.stored:
                self.report.known += self._first_sight(link.id)
                self._note_announcement(link)
            else:
                self.frontier.waiting[link.id] = Waiting(
                    address=address, published=link.published, announced=link.announced
                )
                self._new.add(link.id)
                self._counted.add(link.id)
            any_new |= link.id in self._new
        return any_new

    def _note_announcement(self, link: ListedLink) -> None:
        """Owe a stored page a visit if it is said to have changed since the last one."""
        visit = self.stored[link.id]
        # The site's own times are compared where there are two. Against ours, a bare day or a zone needs slack.
        known = visit.announced or max(visit.at - 86_400, 0)
        if link.announced > max(known, self.frontier.edited.get(link.id, 0)):
            self.frontier.edited[link.id] = link.announced

    def _first_sight(self, key: str) -> bool:
        first = key not in self._counted
        self._counted.add(key)
        return first
