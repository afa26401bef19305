"""Seeing edits: stored pages are asked for again when a change is announced, and a few more each day."""

import heapq
import time
from contextlib import suppress
from dataclasses import replace

from ner_core.crawl.addresses import absolute, host_of, path_of
from ner_core.crawl.collector import Collector, page_of, visit_of
from ner_core.crawl.extraction import extract_page
from ner_core.crawl.faults import FetchError
from ner_core.crawl.fetcher import Politeness
from ner_core.crawl.frontier import has_passed
from ner_core.crawl.sites import Site
from ner_core.crawl.store import Page
from ner_core.crawl.visits import Visit
from ner_core.errors import EvertagError

_FALSE_ALARMS = 2  # some sites give every page the time at which the sitemap was made
_NEARLY_A_DAY = 0.8  # one night's crawl may start earlier than the last did


def revisit(collector: Collector, politeness: Politeness) -> None:
    """Spend what is left of the budget: on announced changes, then on the pages that were seen longest ago."""
    scout, days = collector.scout, politeness.revisit_days
    frontier, visits = scout.frontier, scout.stored
    for page_id in list(frontier.edited):
        visit = visits.get(page_id)
        if visit and (visit.false_alarms < _FALSE_ALARMS or has_passed(days, visit.at)):
            collector.spend()
            _visit(collector, page_id, is_announced=True)

    frontier.revisited_at = frontier.revisited_at or time.time()
    if collector.pages_left and not scout.window and has_passed(min(days, _NEARLY_A_DAY), frontier.revisited_at):
        frontier.revisited_at = time.time()
        count = min(politeness.max_revisits, collector.pages_left)
        for seen_at, page_id in heapq.nsmallest(count, ((visit.at, key) for key, visit in visits.items())):
            if seen_at < scout.began and has_passed(days, seen_at):
                _visit(collector, page_id, is_announced=False)


def _visit(collector: Collector, page_id: str, *, is_announced: bool) -> None:
    """Whatever the answer, the stored copy stays, and the page goes to the back of the line."""
    scout, store = collector.scout, collector.store
    before = scout.stored[page_id]
    visit, edited, is_settled = before._replace(at=time.time()), None, False
    try:
        visit, edited = _ask(collector, page_id, before)
        is_settled = True
    except FetchError as error:
        is_settled = error.lasting
        scout.report.skipped[f"{error.reason}, on a revisit"] += 1
        if not error.lasting:
            scout.note_fault(error, "pages")
    finally:  # after a block too, in case only this page is closed
        visit = visit._replace(false_alarms=0 if edited else before.false_alarms + is_announced)
        if is_announced and is_settled:
            visit = visit._replace(announced=scout.frontier.edited.pop(page_id))
        scout.stored[page_id] = visit
        if edited:
            store.revise(edited, visit)
            scout.report.edited += 1
            collector.progress(f"Fetched an edit of {edited.url}")
        else:
            store.note_visit(page_id, visit)


def _ask(collector: Collector, page_id: str, before: Visit) -> tuple[Visit, Page | None]:
    """The visit, and the page if it now reads otherwise."""
    site, store = collector.scout.site, collector.store
    url = store.url(page_id)
    if host_of(url) not in site.all_hosts:  # base_url has changed since
        url = absolute(site.base_url, path_of(url)) or url
    conditions = {"If-None-Match": before.etag, "If-Modified-Since": before.last_modified}
    reply = collector.scout.fetch(url, "pages", conditions={name: value for name, value in conditions.items() if value})
    if reply.status == 304:
        return before._replace(at=time.time()), None
    link = site.link(reply.url)
    if reply.url != url and not (link and link.id == page_id):
        raise FetchError(url, "redirected away", lasting=True)
    stored = None
    with suppress(EvertagError):  # a damaged copy is simply outdated
        (stored,) = store.read([page_id])
    page = page_of(site, page_id, url, reply, stored.published if stored else link and link.published)
    return visit_of(reply, before.announced), page if stored is None or _is_edit(site, stored, page) else None


def _is_edit(site: Site, stored: Page, page: Page) -> bool:
    """Counters and advertisements change on every request, and a notice of removal has no text."""
    old, new = extract_page(site, stored), extract_page(site, page)
    return replace(new, url=old.url) != old and bool(new.text or not old.text)
