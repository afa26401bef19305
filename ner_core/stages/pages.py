"""`pages`: what a domain's source holds, fetched and kept as it came."""

from datetime import date
from pathlib import Path

from pydantic import Field

from ner_core.crawl.crawler import crawl
from ner_core.crawl.store import PageStore
from ner_core.progress import now_and_then
from ner_core.stages.health import still_publishing
from ner_core.stages.result import Check, Result
from ner_core.stages.sources import listing_version
from ner_core.stages.stage import CheckKind, NotReadyError, Work, stage
from ner_core.stages.track import Track

_GROWTH_DAYS_KEPT = 60
_PROBLEMS_KEPT = 50
_CHECKS = {
    "crawl_finished": CheckKind("The crawl was not blocked or cut short.", "error"),
    "still_publishing": CheckKind("A domain that used to grow has not gone silent.", "alert"),
}


class PagesResult(Result):
    pages: int | None = None  # these six are of a crawl
    fetched: int | None = None
    edited: int | None = None
    more_to_fetch: bool | None = None
    skipped: dict[str, int] = {}
    problems: list[str] = []
    day: date = Field(default_factory=date.today, repr=False)
    growth_days: list[date] = Field(default=[], repr=False)

    def outputs(self) -> list[Path]:
        """None: pages are the user's, and are never removed."""
        return []


def is_crawled(track: Track, domain: str) -> bool:
    return track.config.domains[domain].site is not None


def files_version(track: Track, domain: str) -> str | None:
    return None if is_crawled(track, domain) else listing_version((track.config.domains[domain].files_of(domain),))


def _crawled(work: Work, store: PageStore) -> PagesResult:
    track, options, earlier = work.track, work.options, work.earlier(PagesResult)
    source, since, until = track.config.domains[work.domain], options.since, options.until
    with options.open_site(source) as base_url:
        site, progress = source.described_site(base_url), now_and_then(work.progress)
        crawled = crawl(site, work.domain, store, track.config.crawl, track.paths.pace, since, until, progress)
    growth = {*(earlier.growth_days if earlier else ())}
    if crawled.fetched and not (since or until):
        growth.add(date.today())
    growth_days = sorted(growth)[-_GROWTH_DAYS_KEPT:]

    summary = f"{crawled.fetched:,} new of {len(store):,} pages"
    summary += f", and {crawled.edited:,} edited" if crawled.edited else ""
    summary += "; the crawl reached its cap, and the next one goes on" if crawled.capped else ""
    summary += f"; {len(crawled.problems):,} problems, such as: {crawled.problems[0]}" if crawled.problems else ""
    checks = {
        "crawl_finished": Check(not crawled.stopped, crawled.stopped or "The site answered."),
        "still_publishing": still_publishing(growth_days, date.today()),
    }
    return PagesResult(
        version=store.version,
        summary=summary,
        path=track.paths.pages(work.domain),
        checks=checks,
        pages=len(store),
        fetched=crawled.fetched,
        edited=crawled.edited,
        more_to_fetch=crawled.capped,
        skipped=dict(crawled.skipped),
        problems=crawled.problems[:_PROBLEMS_KEPT],
        growth_days=growth_days,
    )


@stage(
    "gather",
    code=1,
    partitions="domain",
    outside=files_version,
    always=is_crawled,
    checks=_CHECKS,
    options=["since", "until"],
    in_place=True,
)
def pages(work: Work) -> PagesResult:
    """The domain's pages as they were fetched, or the user's own files."""
    track, domain = work.track, work.domain
    if version := files_version(track, domain):
        files = track.config.domains[domain].files_of(domain)
        checks = dict.fromkeys(_CHECKS, Check(True, "This domain is read from files."))
        return PagesResult(version=version, summary=f"read from {files}", path=files, checks=checks)

    store = PageStore(folder := track.paths.pages(domain))
    if work.options.crawl:
        return _crawled(work, store)
    if not len(store):
        raise NotReadyError(f"The domain '{domain}' has not been crawled yet. Materialise its `pages` first.")
    checks = dict.fromkeys(_CHECKS, Check(True, "The site was not asked."))
    summary = f"{len(store):,} stored pages"
    return PagesResult(version=store.version, summary=summary, path=folder, checks=checks, pages=len(store))
