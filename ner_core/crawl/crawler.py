"""One crawl of one domain: find links, fetch the new pages, look for edits, and keep what is still owed."""

from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from filelock import FileLock

from ner_core.crawl.collector import Collector
from ner_core.crawl.faults import FetchError, StopError
from ner_core.crawl.feeds import read_feed
from ner_core.crawl.fetcher import Fetcher, Politeness
from ner_core.crawl.frontier import Frontier, Period
from ner_core.crawl.listings import walk_listing
from ner_core.crawl.revisits import revisit
from ner_core.crawl.scout import CapReachedError, CrawlReport, Scout
from ner_core.crawl.sitemaps import fill_periods, owe_news
from ner_core.crawl.sites import Site
from ner_core.crawl.store import PageStore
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
        elif not sources:
            owe_news(scout)
        sources.append(fill_periods(scout, site.sitemap))
    for source in sources:
        try:
            yield from source
        except FetchError as error:
            scout.note_fault(error)


def _run(scout: Scout, collector: Collector, frontier_path: Path) -> None:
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
        raise StopError(f"No listing, feed or sitemap could be read. {scout.report.problems[-1]}")


def _frontier_at(path: Path, report: CrawlReport) -> Frontier:
    try:
        return Frontier.load(path)
    except EvertagError, ValueError:
        report.problems.append(f"{path} was damaged, so the listings are read afresh. `--since` fills a feed's gap.")
        return Frontier()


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
    """Add the domain's new and edited pages to `store`, or those of the days from `since` to `until`.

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
            frontier, stored = _frontier_at(frontier_path, report), store.visits()
            frontier.waiting = {key: page for key, page in frontier.waiting.items() if key not in stored}
            scout = Scout(site, section, fetcher, frontier, report, stored, window, politeness.max_listing_pages)
            try:
                collector = Collector(scout, store, politeness.max_pages, progress)
                _run(scout, collector, frontier_path)
                revisit(collector, politeness)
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
