"""Fetching pages into the store, within a crawl's budget."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from ner_core.crawl.addresses import host_of
from ner_core.crawl.challenge import refuse_challenge, refuse_plain_challenge
from ner_core.crawl.download import Reply
from ner_core.crawl.extraction import extract_page
from ner_core.crawl.faults import BlockedError, FetchError
from ner_core.crawl.frontier import Waiting
from ner_core.crawl.scout import CapReachedError, Scout
from ner_core.crawl.sites import Site
from ner_core.crawl.store import Page, PageStore
from ner_core.crawl.visits import Visit


def visit_of(reply: Reply, announced: int) -> Visit:
    return Visit(time.time(), reply.headers.get("ETag", ""), reply.headers.get("Last-Modified", ""), announced)


def page_of(site: Site, page_id: str, url: str, reply: Reply, published: date | None) -> Page:
    """A page with no text is kept, since a better layout may read it, unless it is plainly something else."""
    if reply.content_type and "html" not in reply.content_type.lower():
        raise FetchError(url, "not HTML", reply.content_type, lasting=True)
    if not reply.body.strip():
        raise FetchError(url, "empty answer")
    page = Page(page_id, reply.url, reply.body, published, reply.content_type)
    if extract_page(site, page).text:
        refuse_plain_challenge(url, reply.source)
        return page
    refuse_challenge(url, reply.source)
    if site.link(reply.url) is None:
        raise FetchError(url, "redirected away", f"to {reply.url}", lasting=True)
    return page


@dataclass
class Collector:
    """Fetches queued pages into the store."""

    scout: Scout
    store: PageStore
    pages_left: int
    progress: Callable[[str], None]

    def collect(self, page_ids: list[str]) -> None:
        scout = self.scout
        waiting = scout.frontier.waiting
        page_ids.sort(key=lambda key: (waiting[key].failures, date.max - (waiting[key].published or date.max)))
        for page_id in page_ids:
            url = scout.site.full(waiting[page_id].address)
            if host_of(url) not in scout.site.all_hosts:
                scout.report.skipped["on another host"] += 1
            elif not scout.fetcher.allows(url):
                scout.report.skipped["forbidden by robots.txt"] += 1
            elif waiting[page_id].resting:
                scout.report.skipped["refused before"] += 1
            else:
                self.spend()
                self._try(page_id, url, waiting[page_id])

    def spend(self) -> None:
        if self.pages_left == 0:
            raise CapReachedError
        self.pages_left -= 1

    def _try(self, page_id: str, url: str, waiting: Waiting) -> None:
        scout = self.scout
        try:
            reply = scout.fetch(url, "pages")
            visit = visit_of(reply, waiting.announced)
            self.store.add(page_of(scout.site, page_id, url, reply, waiting.published), visit)
        except BlockedError:
            waiting.note_failure(lasting=True)  # it goes last next time, in case only this page is closed
            raise
        except FetchError as error:
            waiting.note_failure(lasting=error.lasting)
            scout.report.skipped[error.reason] += 1
            scout.note_fault(error, "pages")
        else:
            del scout.frontier.waiting[page_id]
            scout.stored[page_id] = visit
            scout.report.fetched += 1
            self.progress(f"Fetched page {scout.report.fetched}: {url}")
