import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from ner_core.corpus.records import Document
from ner_core.errors import EvertagError
from pipelines.commands.shared import PATH, project_option, say, track_option

if TYPE_CHECKING:
    from ner_core.stages.track import Track
    from pipelines.project import Project

_PREVIEWED = 3


def _print(document: Document, **about: Any) -> None:
    found = {**about, "title": document.title, "text": document.text, "fields": dict(document.fields)}
    print(json.dumps(found, ensure_ascii=False, default=str))


def _crawled_domain(project: Project, track: str | None, domain: str | None) -> tuple[Track, str]:
    from ner_core.errors import check_known

    crawled = [(one, name) for one in project.chosen(track) for name in one.domains if one.config.domains[name].site]
    check_known("crawled domain", [domain] if domain else [], [name for _, name in crawled])
    crawled = [(one, name) for one, name in crawled if domain in (None, name)]
    if not crawled:
        raise EvertagError("The project crawls no site.")
    if len({(one.name, id(one.config.domains[name])) for one, name in crawled}) > 1:
        choices = ", ".join(f"{one.name}/{name}" for one, name in crawled)
        raise EvertagError(f"The project has several sites. Choose one with --track or --domain: {choices}.")
    return crawled[0]


def _first_pages(project: Project, track: Track, domain: str) -> Iterator[Document]:
    """A short crawl that keeps nothing."""
    from ner_core.crawl.crawler import crawl
    from ner_core.crawl.extraction import extract_page
    from ner_core.crawl.store import PageStore

    source = track.config.domains[domain]
    politeness = track.config.crawl.model_copy(update={"max_pages": _PREVIEWED, "max_listing_pages": 10})
    with TemporaryDirectory() as folder, project.open_site(source) as base_url:
        site, store = source.described_site(base_url), PageStore(Path(folder))
        report = crawl(site, domain, store, politeness, track.paths.pace)
        for problem in report.problems:
            say(problem)
        if not len(store):
            skipped = "".join(f" {count} links were skipped: {why}." for why, count in report.skipped.items())
            raise EvertagError(
                report.stopped or f"'{domain}' gave no page. Check `listings`, `links` and `page`.{skipped}"
            )
        yield from (extract_page(site, page) for page in store.read(store.index()))


@click.command()
@click.option("--site", help="chnmuseum or dantri. Without it, a site of the project.")
@project_option
@track_option
@click.option("--domain", help="The domain whose site and pages are meant; by default, the first.")
@click.argument("page", type=PATH, required=False)
def extract(site: str | None, project: Path, track: str | None, domain: str | None, page: Path | None) -> None:
    """Print the title, text and fields of a saved page as JSON. With no PAGE, fetch a few of the project's site."""
    from ner_core.crawl import extraction
    from ner_core.crawl.sites import site_named

    if site:
        if page is None:
            raise click.UsageError("With --site, name a saved page.")
        layout = site_named(site)
    else:
        from pipelines.project import load_project

        loaded = load_project(project)
        chosen, site = _crawled_domain(loaded, track, domain)
        if page is None:
            documents = list(_first_pages(loaded, chosen, site))
            for one in documents:
                _print(one, id=one.id, url=one.url, published=one.published)
            if not any(one.text for one in documents):
                raise EvertagError(f"None of these pages has text. Check the site's `text` for '{site}'.")
            return
        layout = chosen.config.domains[site].described_site()
    document = extraction.extract(layout, page.read_bytes())
    if not (document.title or document.text):
        raise EvertagError(f"{page} has no title or text in the layout of {site}.")
    _print(document)
