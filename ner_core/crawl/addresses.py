"""Web addresses, read by the parser that sends the request, so that a check and a request never disagree."""

import re
from datetime import date
from urllib.parse import urljoin

from urllib3.util import parse_url

_DEFAULT_PORTS = {"http": 80, "https": 443}
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})(?:\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)|(\d\d)(\d\d))(?!\d)")


def absolute(base: str, address: str) -> str | None:
    """The normal form of `address` as seen from `base`, or None if it is no web address."""
    try:
        url = parse_url(urljoin(base, address.strip()))
    except ValueError:
        return None
    return url._replace(fragment=None, auth=None).url if url.scheme in _DEFAULT_PORTS and url.host else None


def host_of(url: str) -> str:
    """The host, with its port where that is not the scheme's own."""
    parts = parse_url(url)
    return f"{parts.host}" if parts.port in (None, _DEFAULT_PORTS.get(parts.scheme or "")) else f"{parts.netloc}"


def path_of(url: str) -> str:
    """The path and the query."""
    return parse_url(url).request_uri


def date_in(text: str) -> date | None:
    """The first date that starts with its year: 2026-03-07, 2026/3/7, 2026年3月7日 or 20260307."""
    found = _YEAR_FIRST.search(text)
    try:
        return date(*(int(part) for part in found.groups() if part)) if found else None
    except ValueError:
        return None
