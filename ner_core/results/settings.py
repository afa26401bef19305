"""The parts of a track's config that shape its results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PlainSerializer, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from ner_core.errors import unknown_name
from ner_core.settings import ProjectPath, Settings, one_or_many, refuse_unknown

LINKERS = ("periods", "places", "museums", "people", "organisations")
Role = Literal["name", "period", "find_spot", "keeper"]
_ROLES: dict[str | None, Role] = {"CRN": "name", "CRD": "period", "UL": "find_spot", "MC": "keeper"}
_BESIDE_A_CELL = ("from", "path", "id", "score", "evidence")


def _linker_or_table(given: object, handler: ValidatorFunctionWrapHandler) -> object:
    if given in LINKERS:
        return given
    if isinstance(given, str) and not Path(given).suffix:
        raise ValueError(f"{unknown_name('linker', given, LINKERS)} Or give a table of your own, such as museums.csv.")
    return handler(given)


# One of LINKERS, or else the path of a table.
LinkedTo = Annotated[ProjectPath, WrapValidator(_linker_or_table), PlainSerializer(str)]


class ObjectSettings(Settings):
    columns: dict[str, str | None] = Field(
        default_factory=dict,
        description="Each column, and the entity type that may fill it. A page's field comes first.",
    )
    domains: Annotated[tuple[str, ...], one_or_many] = Field(
        default=(), description="The domains in which each page is about one object. By default, all."
    )
    defaults: dict[str, dict[str, str]] = Field(
        default_factory=dict, description="By domain and then column, the value for a page with no such field."
    )
    roles: dict[str, Role] = Field(
        default_factory=dict,
        description="What a column says of the object: its name, period, find_spot or keeper. "
        "Columns of the types CRN, CRD, UL and MC have those, in that order, without saying.",
    )
    corrections: ProjectPath | None = Field(
        default=None,
        description="A table of cells that you have corrected, with the columns document_id, column and value.",
    )

    def role_of(self, column: str, links: Mapping[str, object]) -> Role | None:
        label = self.columns[column]
        return self.roles.get(column) or ("period" if links.get(label or "") == "periods" else _ROLES.get(label))

    @property
    def header(self) -> list[str]:
        cells = [f"{column}_{what}" for column in self.columns for what in _BESIDE_A_CELL]
        return [*self.columns, *cells, "source", "domain", "document_id", ""]

    @model_validator(mode="after")
    def _columns_are_known(self) -> Self:
        if self.model_fields_set and not self.columns:
            raise ValueError("Name the table's `columns`, as in {name: CRN, dynasty: CRD}.")
        if twice := [name for name in self.columns if self.header.count(name) > 1]:
            raise ValueError(f"The table has a column '{twice[0]}' of its own. Choose another name.")
        for by_column in (self.roles, *self.defaults.values()):
            refuse_unknown(by_column, self.columns)
        return self
