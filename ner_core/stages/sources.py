"""Where a track's text comes from: crawled sites and the user's own files, each split into domains."""

import dataclasses
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ner_core.crawl.sites import Site, site_named
from ner_core.errors import EvertagError
from ner_core.formats.document_rows import Columns
from ner_core.formats.documents import domains_in
from ner_core.formats.files import children_of, files_in, stem_of
from ner_core.formats.settings import Encoding
from ner_core.settings import ProjectPath, Settings, one_or_many, only_keys
from ner_core.store.files import fingerprint


class Source(Settings):
    site: str | dict[str, Any] | None = None  # `chnmuseum`, `dantri`, or a mapping that describes another site
    # with `site`: any of a site's keys, to replace its own
    overrides: Annotated[dict[str, Any], only_keys(Site.model_fields)] = Field(default_factory=dict)
    files: ProjectPath | None = None  # in place of `site`: a file or folder; a folder's subfolders are domains
    columns: Annotated[Columns, only_keys([field.name for field in dataclasses.fields(Columns)])] = Columns()
    encoding: Encoding = None
    # those to use, in order, and by default all; for files that make one domain, its name
    domains: Annotated[tuple[str, ...], one_or_many] = ()

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.site is None) == (self.files is None):
            raise ValueError("A source needs either `site` or `files`.")
        if misplaced := self.model_fields_set & ({"overrides"} if self.files else {"columns", "encoding"}):
            raise ValueError(f"`{misplaced.pop()}` does not apply to a source of this kind.")
        return self

    def described_site(self, base_url: str | None = None) -> Site:
        overrides = self.overrides | ({"base_url": base_url} if base_url else {})
        if isinstance(self.site, dict):
            return site_named(None, self.site | overrides)
        return site_named(self.site, overrides)

    @cached_property
    def _found_domains(self) -> dict[str, Path]:
        assert self.files is not None
        return domains_in(self.files)

    def domain_names(self) -> tuple[str, ...]:
        if self.domains:
            return self.domains
        if self.files is None:
            return tuple(self.described_site().domains)
        try:
            return tuple(self._found_domains)
        except EvertagError:
            # A missing or muddled folder fails its own domains when they run, not the whole project when it loads.
            folders = [child.name for child in children_of(self.files) if child.is_dir()] if self.files.is_dir() else []
            return tuple(folders) or (stem_of(self.files),)

    def files_of(self, domain: str) -> Path:
        assert self.files is not None
        if domain in self.domains and (self.files / domain).is_dir():
            return self.files / domain
        found = self._found_domains
        renamed = len(self.domains) == 1 and list(found.values()) == [self.files]
        return found.get(domain, self.files if renamed else self.files / domain)


def listing_version(paths: tuple[Path, ...]) -> str:
    """A version that changes when any file below the paths does, found without reading them."""
    stats = ((file, file.stat()) for path in paths for file in files_in(path))
    return fingerprint([(str(file), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats])
