"""A run's options, as the launchpad offers them."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import dagster as dg

from ner_core.errors import EvertagError
from ner_core.stages.stage import Options, SiteOpener

_FIELDS: dict[str, tuple[type, str]] = {
    "since": (str, "Crawl the history from this day, as YYYY-MM-DD."),
    "until": (str, "Crawl the history up to this day."),
    "retag_limit": (int, "Retag at most this many old documents of a domain."),
    "allow_shrink": (bool, "Confirm that a source of files has lost most of its documents on purpose."),
}


def option_fields(names: Iterable[str] = _FIELDS, defaults: Mapping[str, Any] = {}) -> dict[str, dg.Field]:
    return {
        name: dg.Field(dg.Noneable(kind), default_value=defaults.get(name), description=description)
        for name, (kind, description) in _FIELDS.items()
        if name in names
    }


def _day(given: Mapping[str, Any], option: str) -> date | None:
    text = given.get(option)
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise EvertagError(f"`{option}` is '{text}'. Write a date as YYYY-MM-DD.") from None


def options_of(given: Mapping[str, Any], open_site: SiteOpener) -> Options:
    since, until, limit = _day(given, "since"), _day(given, "until"), given.get("retag_limit")
    if since and until and since > until:
        raise EvertagError(f"`since` {since} is after `until` {until}.")
    if limit is not None and limit < 0:
        raise EvertagError(f"`retag_limit` is {limit}. Give 0 or more.")
    return Options(True, since, until, limit, bool(given.get("allow_shrink")), open_site)
