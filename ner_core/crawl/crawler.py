"""One crawl of one domain: find links, fetch the pages that are not stored yet, and keep what is still owed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from filelock import FileLock

from ner_core.crawl.addresses import host_of
from ner_core.crawl.challenge import refuse_challenge, refuse_plain_challenge
from ner_core.crawl.extraction import extract_page
from ner_core.crawl.faults import BlockedError, FetchError, StopError
from ner_core.crawl.feeds import read_feed
from ner_core.crawl.fetcher import Fetcher, Politeness
from ner_core.crawl.frontier import Frontier, Period, Waiting
from ner_core.crawl.listings import walk_listing
from ner_core.crawl.scout import CapReachedError, CrawlReport, Scout
from ner_core.crawl.sitemaps import fill_periods
from ner_core.crawl.sites import Site
from ner_core.crawl.store import Page, PageStore
from ner_core.errors import EvertagError
from ner_core.store.files import PARTIAL_SUFFIX

__all__ = ["CrawlReport", "crawl"]


def _discover(scout: Scout) -> Iterator[None]:
    """Yield whenever there may be queued links. A failed source costs only itself."""
    site, section, frontier = scout.site, scout.section, scout.frontier
    sources = [read_feed(scout, section.feed)] if section.feed else []
    sources += [walk_listing(scout, listing) for listing in section.listings]
    if site.sitemap:
        if scout.window:
            frontier.owe(scout.window)
        elif not sources:  # the sitemap stands in for a feed: all of it at first, then the days since the last crawl
            frontier.owe(Period(frontier.newest_day - timedelta(1)) if frontier.newest_day else Period())
            frontier.newest_day = date.today()
        sources.append(fill_periods(scout, site.sitemap))
    for source in sources:
        try:
            yield from source
        except FetchError as error:
            scout.note_fault(error)


@dataclass
class _Collector:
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
            elif self.pages_left == 0:
                raise CapReachedError
            else:
                self.pages_left -= 1
                self._try(page_id, url, waiting[page_id])

    def _try(self, page_id: str, url: str, waiting: Waiting) -> None:
        scout = self.scout
        try:
            self.store.add(self._page(page_id, url, waiting.published))
        except BlockedError:
            waiting.note_failure(lasting=True)  # it goes last next time, in case only this page is closed
            raise
        except FetchError as error:
            waiting.note_failure(lasting=error.lasting)
            scout.report.skipped[error.reason] += 1
            scout.note_fault(error, "pages")
        else:
            del scout.frontier.waiting[page_id]
            scout.stored.add(page_id)
            scout.report.fetched += 1
            self.progress(f"Fetched page {scout.report.fetched}: {url}")

    def _page(self, page_id: str, url: str, published: date | None) -> Page:
        """A page with no text is kept, since a better layout may read it, unless it is plainly something else."""
        site, reply = self.scout.site, self.scout.fetch(url, "pages")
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


def _run(scout: Scout, collector: _Collector, frontier_path: Path) -> None:
    waiting = scout.frontier.waiting
    offered = {page_id for page_id, page in waiting.items() if page.failures}
    failed_before = sorted(offered)

    def collect_fresh() -> None:
        if fresh := [page_id for page_id in waiting if page_id not in offered]:
            scout.frontier.save(frontier_path)
            offered.update(fresh)
            collector.collect(fresh)

    try:
        for _ in _discover(scout):
            collect_fresh()
    except CapReachedError:
        scout.report.capped = True
    collect_fresh()
    collector.collect(failed_before)
    if not scout.found_any and scout.report.problems:
        raise StopError(f"No listing, feed or sitemap could be read. {scout.report.problems[0]}")


def crawl(
    site: Site,
    domain: str,
    store: PageStore,
    politeness: Politeness,
    pace_folder: Path,
    since: date | None = None,
    until: date | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> CrawlReport:
    """Add the domain's new pages to `store`, or those of the days from `since` to `until`.

    Faults of the site or the disk are reported, not raised, and the next crawl goes on where this one ended.
    """
    section, report = site.section(domain), CrawlReport()
    window = Period(since or date.min, until or date.max) if since or until else None
    if window and window.first > window.last:
        raise EvertagError(f"since ({since}) is after until ({until}).")
    frontier_path = store.folder / "frontier.json"
    try:
        store.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(store.folder / "crawl.lock"), Fetcher(site.all_hosts, politeness, pace_folder) as fetcher:
            for draft in store.folder.glob(f".*{PARTIAL_SUFFIX}"):  # left by a killed crawl
                draft.unlink()
            frontier, stored = Frontier.load(frontier_path), set(store.index())
            frontier.waiting = {key: page for key, page in frontier.waiting.items() if key not in stored}
            scout = Scout(site, section, fetcher, frontier, report, stored, window, politeness.max_listing_pages)
            try:
                _run(scout, _Collector(scout, store, politeness.max_pages, progress), frontier_path)
            except CapReachedError:
                report.capped = True
            except StopError as error:
                report.stopped = str(error)
            frontier.save(frontier_path)
    except OSError as error:
        place = error.filename or store.folder
        report.stopped = f"Cannot write to {place}: {error.strerror}. The pages stored so far are safe."
    if report.capped:
        progress("This crawl reached its cap. The next one goes on from here.")
    return report
