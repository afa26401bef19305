"""The parts of a track's config that shape its results."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ner_core.settings import Settings, one_or_many, refuse_unknown


class ObjectSettings(Settings):
    columns: dict[str, str | None] = Field(default_factory=dict)  # each one's entity type; a page's field comes first
    domains: Annotated[tuple[str, ...], one_or_many] = ()
    defaults: dict[str, dict[str, str]] = Field(default_factory=dict)  # by domain, then column

    @property
    def header(self) -> list[str]:
        cells = [name for column in self.columns for name in (column, f"{column}_from")]
        return [*cells, "source", "domain", "document_id"]

    @model_validator(mode="after")
    def _columns_are_known(self) -> Self:
        if self.model_fields_set and not self.columns:
            raise ValueError("Name the table's `columns`, as in {name: CRN, dynasty: CRD}.")
        if twice := [name for name in self.columns if self.header.count(name) > 1]:
            raise ValueError(f"The table has a column '{twice[0]}' of its own. Choose another name.")
        for defaults in self.defaults.values():
            refuse_unknown(defaults, self.columns)
        return self
