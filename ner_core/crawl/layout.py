"""Where a page keeps its title, text, date and fields, as data that is checked when it is read."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from cssselect import HTMLTranslator, SelectorError
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator


def nearest(name: str, choices: list[str]) -> str:
    close = get_close_matches(name, choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"


def _checked_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is no regular expression: {error}") from error
    return pattern


def _checked_selector(selector: str) -> str:
    try:
        HTMLTranslator().css_to_xpath(selector)
    except SelectorError as error:
        raise ValueError(f"{selector!r} is no CSS selector: {error}") from error
    return selector


def _not_empty(selectors: tuple[str, ...]) -> tuple[str, ...]:
    if not selectors:
        raise ValueError("give at least one selector")
    return selectors


Pattern = Annotated[str, AfterValidator(_checked_pattern)]
Selector = Annotated[str, AfterValidator(_checked_selector)]
ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str | Mapping | BaseModel) else value)


class Settings(BaseModel):
    """Frozen, and refuses an unknown key by naming the nearest one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}: {nearest(str(key), list(cls.model_fields))}")
        return given


class Pick(Settings):
    """One way to find a value. A `pattern` alone searches the page's source; otherwise it narrows what was found."""

    selector: Selector | None = None
    attribute: str | None = None
    label: str | None = None
    pattern: Pattern | None = None
    replace: dict[str, str] = {}

    @model_validator(mode="after")
    def _finds_something(self) -> Self:
        if not (self.selector or self.label or self.pattern):
            raise ValueError("give a selector, a label or a pattern")
        if self.attribute and (self.label or not self.selector):
            raise ValueError("an attribute needs a selector, and cannot go with a label")
        return self


_SelectorOrPick = Annotated[
    Pick, BeforeValidator(lambda value: {"selector": value} if isinstance(value, str) else value)
]
Picks = Annotated[tuple[_SelectorOrPick, ...], ONE_OR_MORE]  # the first that finds a value wins


class Layout(Settings):
    title: Picks = (Pick(selector="h1"), Pick(selector="title"))
    text: Annotated[tuple[Selector, ...], ONE_OR_MORE, AfterValidator(_not_empty)]
    drop: Annotated[tuple[Selector, ...], ONE_OR_MORE] = ()
    remove: Annotated[tuple[Pattern, ...], ONE_OR_MORE] = ()
    published: Picks = ()
    date_format: str | None = None  # for strptime, where the year does not come first
    fields: dict[str, Picks] = {}
