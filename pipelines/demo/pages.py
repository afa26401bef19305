"""The sample pages, and the files that each of the two sites makes of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from email.utils import format_datetime
from functools import partial
from pathlib import Path

import yaml
from jinja2 import Environment, FileSystemLoader

FEED_SIZE = 9
LISTING_SIZE = 8
_FOLDER = Path(__file__).parent
_NEWEST_DAY = date(2026, 3, 20)
_TEMPLATES = Environment(loader=FileSystemLoader(_FOLDER / "templates"), autoescape=True)
_MUSEUM_LISTINGS = {
    "collection": ("/zp/zpml/",),
    "news": ("/zx/gbxw/", "/zx/xingnew/"),
    "exhibitions": ("/zl/zlhg/", "/zl/"),
}

Files = Iterator[tuple[str, Callable[[], str]]]  # each path, with what renders it when it is asked for


@dataclass(frozen=True)
class SamplePage:
    site: str
    domain: str
    number: int  # unique in its site
    day: date
    title: str
    text: str
    dynasty: str = ""
    size: str = ""
    unearthed: str = ""

    @property
    def path(self) -> str:
        if self.site == "dantri":
            return f"/{self.domain}/bai-mau-{self.day:%Y%m%d}{self.number:09}.htm"
        listings = _MUSEUM_LISTINGS[self.domain]
        return f"{listings[self.number % len(listings)]}{self.day:%Y%m}/t{self.day:%Y%m%d}_{self.number}.shtml"

    @property
    def stamp(self) -> str:
        return format_datetime(datetime.combine(self.day, time(6, 30), timezone(timedelta(hours=7))))


def sample_pages(site: str) -> list[SamplePage]:
    """Newest first within each domain, a week apart."""
    pages: list[SamplePage] = []
    for domain, rows in yaml.safe_load((_FOLDER / "content" / f"{site}.yaml").read_bytes()).items():
        for age, row in enumerate(rows):
            pages.append(SamplePage(site, domain, len(pages) + 1, _NEWEST_DAY - timedelta(weeks=age), *row))
    return pages


def _file(template: str, **values: object) -> Callable[[], str]:
    return lambda: _TEMPLATES.get_template(template).render(values)


def _grouped(pages: Sequence[SamplePage], key: Callable[[SamplePage], str]) -> dict[str, list[SamplePage]]:
    groups = defaultdict(list)
    for page in pages:
        groups[key(page)].append(page)
    return groups


def _sheets(pages: Sequence[SamplePage]) -> list[Sequence[SamplePage]]:
    return [pages[start : start + LISTING_SIZE] for start in range(0, len(pages), LISTING_SIZE)]


def museum_files(pages: Sequence[SamplePage], base_url: str) -> Files:
    yield "/robots.txt", lambda: "User-agent: *\nDisallow: /search/\n"
    yield from ((page.path, _file("museum_page.html", page=page)) for page in pages)
    for folder, listed in _grouped(pages, lambda page: page.path.rsplit("/", 2)[0]).items():
        sheets = _sheets(listed)
        for n, sheet in enumerate(sheets):
            for name in (f"index_{n}.shtml",) if n else ("", "index.shtml"):
                yield f"{folder}/{name}", _file("listing.html", pages=sheet, count=len(sheets))


def dantri_files(pages: Sequence[SamplePage], base_url: str) -> Files:
    yield "/robots.txt", lambda: f"User-agent: *\nAllow: /\nDisallow: /*/trang-*.htm\nSitemap: {base_url}/sitemap.xml\n"
    yield from ((page.path, _file("article.html", page=page)) for page in pages)
    for domain, listed in _grouped(pages, lambda page: page.domain).items():
        yield f"/rss/{domain}.rss", _file("feed.xml", pages=listed[:FEED_SIZE], base_url=base_url)
        sheets = _sheets(listed)
        paths = [f"/{domain}.htm", *(f"/{domain}/trang-{n + 1}.htm" for n in range(1, len(sheets)))]
        for path, sheet, onward in zip(paths, sheets, [*paths[1:], None], strict=True):
            yield path, _file("listing.html", pages=sheet, next=onward)
    months = _grouped(pages, lambda page: f"/sitemaps/Article-{page.day:%Y-%m}-01.xml")
    sitemap = partial(_file, "sitemap.xml", base_url=base_url)
    yield "/sitemap.xml", sitemap(root="sitemapindex", entry="sitemap", paths=months)
    for path, listed in months.items():
        yield path, sitemap(root="urlset", entry="url", paths=[page.path for page in listed])
