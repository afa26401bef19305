"""`pages`: what a domain's source holds, fetched and kept as it came."""

from datetime import date

from ner_core.crawl.crawler import crawl
from ner_core.crawl.store import PageStore
from ner_core.progress import now_and_then
from ner_core.stages.health import still_publishing
from ner_core.stages.sources import listing_version
from ner_core.stages.track import Check, Outcome, Track

_GROWTH_DAYS_KEPT = 60


def update_pages(
    track: Track, domain: str, since: date | None = None, until: date | None = None, base_url: str | None = None
) -> Outcome:
    """Crawl what is new, or the history between two dates. The user's own files are only looked at."""
    source = track.config.domains[domain]
    with track.lock("pages", domain):
        if source.files:
            files = source.files_of(domain)
            checks = {
                "crawl_finished": Check(True, "This domain is read from files."),
                "still_publishing": Check(True, "This domain is read from files."),
            }
            return Outcome(listing_version((files,)), f"read from {files}", {"path": files}, checks)

        store = PageStore(track.paths.pages(domain))
        site, politeness = source.described_site(base_url), track.config.crawl
        crawled = crawl(site, domain, store, politeness, track.paths.pace, since, until, now_and_then(track.progress))
        growth = set(track.recall("pages", domain).get("growth_days", []))
        if crawled.fetched and not (since or until):
            growth.add(date.today().isoformat())
        growth_days = sorted(growth)[-_GROWTH_DAYS_KEPT:]
        track.remember("pages", domain, growth_days=growth_days)

        report = {
            "pages": len(store),
            "fetched": crawled.fetched,
            "more_to_fetch": crawled.capped,
            **{f"skipped/{reason}": count for reason, count in crawled.skipped.items()},
            "problems": crawled.problems[:50],
            "path": track.paths.pages(domain),
        }
        checks = {
            "crawl_finished": Check(not crawled.stopped, crawled.stopped or "The site answered."),
            "still_publishing": still_publishing([date.fromisoformat(day) for day in growth_days], date.today()),
        }
        summary = f"{crawled.fetched:,} new of {len(store):,} pages"
        summary += "; the crawl reached its cap, and the next one goes on" if crawled.capped else ""
        summary += f"; {len(crawled.problems):,} problems, such as: {crawled.problems[0]}" if crawled.problems else ""
        return Outcome(store.version, summary, report, checks)
