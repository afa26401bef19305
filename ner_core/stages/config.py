"""A track's part of evertag.yaml. Each key's comment is its entry in docs/settings.md."""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from ner_core.corpus.languages import language_code
from ner_core.corpus.records import Lang
from ner_core.corpus.segmentation import SegmenterConfig
from ner_core.crawl.fetcher import Politeness
from ner_core.errors import EvertagError, unknown_name
from ner_core.formats.settings import Encoding
from ner_core.learn.recipes import Recipe, recipe_named
from ner_core.results.settings import LinkedTo, ObjectSettings
from ner_core.review.settings import GateSettings, LabelFiles, ReviewSettings
from ner_core.settings import ProjectPath, Settings, one_or_many, paths_from_root
from ner_core.stages.sources import Source

Share = Annotated[float, Field(ge=0, le=1)]
_FOLDER_NAME = re.compile(r"[^\x00-\x1f/\\,|]{1,80}")


class DictionarySource(Settings):
    file: ProjectPath | None = None  # a catalogue or word list; a bare path stands for this key
    type: str | None = None  # the type of all its entries, such as museum
    columns: dict[str, str] = Field(
        default_factory=dict,
        description="The only columns to read: each under the type of its entries, or under `text` and `type`.",
    )
    encoding: Encoding = None
    lncrc: str | None = None  # in place of `file`, the address of LNCRC's paged API

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str | Path) else given

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.file is None) == (self.lncrc is None):
            raise ValueError("A dictionary needs either `file` or `lncrc`.")
        return self


class SegmenterSettings(Settings):
    ltp_model: ProjectPath | None = None  # LTP 3.4's cws.model, to segment Chinese with pyltp in place of rjieba
    ltp_python: ProjectPath | None = None  # an interpreter that has pyltp, such as the one that `make ltp` sets up

    def for_segmenter(self) -> SegmenterConfig:
        return SegmenterConfig(self.ltp_model, self.ltp_python)


class PoolSettings(Settings):
    size: PositiveInt = 50_000  # the most sentences that are learned from in each domain
    refresh: Share = 0.1  # the share of a pool that must be new before it advances


class TrackConfig(Settings):
    language: Annotated[Lang, BeforeValidator(language_code)]  # the text's ISO 639-1 code, such as zh, vi or en
    recipe: str  # how to learn: fast, scrner, deeplml or best
    # changes to the recipe's settings
    settings: Annotated[dict[str, Any], paths_from_root] = Field(default_factory=dict)
    seed: NonNegativeInt = 0  # the same inputs and seed give the same model
    # where the text comes from; their domains, in order, are the partitions
    sources: Annotated[tuple[Source, ...], one_or_many] = ()
    labels: LabelFiles = LabelFiles()
    dictionaries: Annotated[tuple[DictionarySource, ...], one_or_many] = ()  # known names, by type
    segmenter: SegmenterSettings = SegmenterSettings()
    crawl: Politeness = Politeness()
    pool: PoolSettings = PoolSettings()
    gate: GateSettings = GateSettings()
    review: ReviewSettings = ReviewSettings()
    names: ProjectPath | None = None  # a table of aliases, and of names that are always or never tagged
    links: dict[str, LinkedTo] = Field(
        default_factory=dict,
        description="What each type is linked to: periods, places, museums, people, organisations, or your table.",
    )
    meanings: dict[str, str] = Field(default_factory=dict, description="What each entity type means, for the report.")
    objects: ObjectSettings = ObjectSettings()
    careful_characters: NonNegativeInt = Field(
        5_000_000,
        description="The most text of one domain that a run reads carefully. The rest gets the student's tags until a "
        "later run reaches it. With 0, the tables are always the student's.",
    )
    keep_models: PositiveInt = 5  # how many of the newest models, and of the last champions, housekeeping keeps

    @cached_property
    def learning_recipe(self) -> Recipe:
        return recipe_named(self.recipe, self.settings)

    @cached_property
    def domains(self) -> dict[str, Source]:
        """Each domain's source, in the order of the config."""
        domains: dict[str, Source] = {}
        for source in self.sources:
            for name in source.domain_names():
                if not _FOLDER_NAME.fullmatch(name) or name.startswith((".", "_")) or "..." in name:
                    raise EvertagError(
                        f"'{name}' cannot name a domain. Use up to 80 characters without / \\ , | or ..., "
                        "and do not start with . or _."
                    )
                if name.casefold() in map(str.casefold, domains):
                    raise EvertagError(f"The domain '{name}' comes twice. Give one source another name in `domains`.")
                domains[name] = source
        return domains

    def without_sources(self) -> Self:
        return self.model_construct(**{name: getattr(self, name) for name in self.model_fields_set - {"sources"}})

    @model_validator(mode="after")
    def _usable(self) -> Self:
        try:
            _ = self.learning_recipe
            for domain, source in self.domains.items():
                if source.site:
                    source.described_site().section(domain)
        except EvertagError as error:
            raise ValueError(str(error)) from error
        for domain in (*self.objects.domains, *self.objects.defaults):
            if domain not in self.domains:
                raise ValueError(f"objects: {unknown_name('domain', domain, self.domains)}")
        return self
