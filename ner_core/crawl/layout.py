"""Where a page keeps its title, text, date and fields, as data that is checked when it is read."""

import re
from collections.abc import Mapping
from typing import Annotated, Self

from cssselect import HTMLTranslator, SelectorError
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from ner_core.settings import Settings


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


class Pick(Settings):
    """One way to find a value. A `pattern` alone searches the page's source; otherwise it narrows what was found."""

    selector: Selector | None = None  # the element whose text is the value; a bare string stands for this key
    attribute: str | None = None  # take this attribute of the element, and not its text
    label: str | None = None  # take what follows this label in a table, a list or a "label: value" line
    pattern: Pattern | None = None  # take this pattern's first group
    replace: dict[str, str] = Field(default_factory=dict)  # text to replace in the value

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
    # picks for the title; the first that finds a value wins
    title: Picks = (Pick(selector="h1"), Pick(selector="title"))
    text: Annotated[tuple[Selector, ...], ONE_OR_MORE, AfterValidator(_not_empty)]  # selectors for the text
    drop: Annotated[tuple[Selector, ...], ONE_OR_MORE] = ()  # selectors for parts of it to leave out
    remove: Annotated[tuple[Pattern, ...], ONE_OR_MORE] = ()  # patterns to cut from the text
    published: Picks = ()  # picks for the date
    date_format: str | None = None  # a strptime format, for a date that does not start with the year
    fields: dict[str, Picks] = Field(default_factory=dict)  # picks for each field, by the field's name
