"""A site as data: its addresses, how its pages are found, and their layout. The built-in ones are in builtin/."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import yaml
from pydantic import AfterValidator, Field, ValidationError, model_validator

from ner_core.crawl.addresses import absolute, date_in, host_of, path_of
from ner_core.crawl.layout import ONE_OR_MORE, Layout, Pattern, Selector
from ner_core.errors import EvertagError, unknown_name
from ner_core.settings import Settings
from ner_core.store.files import fingerprint

SITE_NAMES = ("chnmuseum", "dantri")


def _checked_url(url: str) -> str:
    if not (normal := absolute("", url)):
        raise ValueError(f"{url!r} is no web address: it must start with http:// or https://")
    return normal


def _checked_host(host: str) -> str:
    return host_of(_checked_url(host if "://" in host else f"https://{host}"))


def _checked_template(template: str) -> str:
    if "{n}" not in template:
        raise ValueError(f"{template!r} has no {{n}} for the page number")
    return template


class ListedLink(NamedTuple):
    """A page worth keeping. Its id depends on neither host nor port."""

    id: str
    url: str
    published: date | None = None
    announced: int = 0  # when it last changed, in Unix seconds, if a sitemap or feed says


class Section(Settings):
    """Where one domain's pages are announced. With no listing and no feed, the sitemap is read."""

    listings: Annotated[tuple[str, ...], ONE_OR_MORE] = ()  # the paths of pages that list the domain's pages
    feed: str | None = None  # the path of its RSS or Atom feed
    paths: Pattern = ""  # a pattern for the links of a listing or sitemap that belong here; all of a feed's do


class Paging(Settings):
    """How one page of a listing leads to the next: by a link or else by a numbered address."""

    next: Selector | None = None  # a selector for the link to the next page of a listing
    # or numbered addresses such as `?page={n}`, relative to the listing
    templates: Annotated[tuple[Annotated[str, AfterValidator(_checked_template)], ...], ONE_OR_MORE] = ()
    second_page: int = 2  # the {n} of the page after the first
    count: Pattern | None = None  # a pattern whose group is the number of pages
    # days between walks of a whole listing, since a new page need not be at the front
    reread_days: float = Field(default=7, ge=0)

    @model_validator(mode="after")
    def _count_has_a_group(self) -> Self:
        if self.count and re.compile(self.count).groups != 1:
            raise ValueError("count needs one group, around the number of pages")
        return self


class Sitemap(Settings):
    index: str | None = None  # the path of the first sitemap
    follow: Pattern = ""  # a pattern for the sitemaps of an index to read; groups `year` and `month` date them


class Site(Layout):
    # the address that all paths start from
    base_url: Annotated[str, AfterValidator(_checked_url), AfterValidator(lambda url: url.rstrip("/"))]
    # any other hosts that may be asked
    hosts: Annotated[tuple[Annotated[str, AfterValidator(_checked_host)], ...], ONE_OR_MORE] = ()
    page: Pattern  # a pattern for the path and query of a page; it may have groups `id` and `date`
    links: Selector = "a[href]"  # a selector for a listing's links, or for what holds them
    sections: dict[str, Section] = Field(default_factory=dict)  # where each domain's pages are announced
    any_section: Section | None = None  # the same keys, for a domain that `sections` lacks, with {domain} filled in
    # those that are crawled by default; without it, all of `sections`
    domains: Annotated[tuple[str, ...], ONE_OR_MORE] = Field(
        default_factory=lambda seen: tuple(seen.get("sections", ()))
    )
    paging: Paging = Paging()
    sitemap: Sitemap | None = None

    @model_validator(mode="after")
    def _every_domain_is_reachable(self) -> Self:
        if not self.domains:
            raise ValueError("give at least one entry under sections")
        if unknown := [] if self.any_section else [name for name in self.domains if name not in self.sections]:
            raise ValueError(f"the domain {unknown[0]!r} has no entry under sections")
        for name, section in {**self.sections, "any_section": self.any_section}.items():
            if section and not (section.listings or section.feed or self.sitemap):
                raise ValueError(f"the section {name!r} needs listings or a feed, or the site a sitemap")
        return self

    @property
    def all_hosts(self) -> set[str]:
        return {host_of(self.base_url), *self.hosts}

    @property
    def layout_version(self) -> str:
        """Changes with what extraction reads, and not with the site's address."""
        return fingerprint(self.model_dump(include={"page", *Layout.model_fields}))

    def section(self, domain: str) -> Section:
        if domain in self.sections:
            return self.sections[domain]
        if not (template := self.any_section):
            raise EvertagError(f"{self.base_url}: {unknown_name('domain', domain, self.sections)}")
        return Section(
            listings=tuple(listing.replace("{domain}", domain) for listing in template.listings),
            feed=template.feed and template.feed.replace("{domain}", domain),
            paths=template.paths.replace("{domain}", re.escape(domain)),
        )

    def full(self, address: str) -> str:
        """A configured or stored address, which may start from `base_url`, in full."""
        return address if re.match("https?://", address) else f"{self.base_url}/{address.removeprefix('/')}"

    def short(self, url: str) -> str:
        """The form to store, which stays right when `base_url` changes."""
        return url.removeprefix(self.base_url) if url.startswith(f"{self.base_url}/") else url

    def path(self, url: str) -> str:
        """What `page` and `paths` are searched in: the path and query, from `base_url` on."""
        short = self.short(url)
        return short if short.startswith("/") else path_of(url)

    def link(self, url: str) -> ListedLink | None:
        """The page at `url`, if the address has a page's form. The host is not checked."""
        path = self.path(url)
        if not (found := re.search(self.page, path)):
            return None
        groups = found.groupdict()
        return ListedLink(groups.get("id") or path, url, date_in(groups.get("date") or ""))


def _merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged


def site_named(name: str | None, overrides: Mapping[str, Any] = {}) -> Site:
    """A built-in site with some keys replaced or, with no name, the site that `overrides` describe."""
    if name is not None and name not in SITE_NAMES:
        raise EvertagError(unknown_name("built-in site", name, SITE_NAMES))
    base = yaml.safe_load((Path(__file__).parent / "builtin" / f"{name}.yaml").read_bytes()) if name else {}
    settings = _merged(base, overrides)
    if isinstance(fields := overrides.get("fields"), Mapping):  # a field's rule is replaced whole
        settings["fields"] = {**base.get("fields", {}), **fields}
    try:
        return Site.model_validate(settings)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, ('site', *fault['loc'])))}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
            if fault["type"] != "default_factory_not_called"
        ]
        raise EvertagError("; ".join(faults)) from error
