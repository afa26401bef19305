"""What the crawler remembers of each stored page, in order to notice edits."""

from collections import UserDict
from typing import NamedTuple, Self

import orjson


class Visit(NamedTuple):
    """What is known from the last time that a page was asked for. Times are Unix seconds, and 0 where unknown."""

    at: float = 0
    etag: str = ""
    last_modified: str = ""
    announced: int = 0  # the latest change that a sitemap or feed had announced by then
    false_alarms: int = 0  # announcements in a row after which no edit was seen

    def packed(self) -> str:
        return orjson.dumps(tuple(self)).decode()

    @classmethod
    def unpacked(cls, text: str) -> Self:
        return cls(*orjson.loads(text or "[]"))


class Visits(UserDict):
    """By page id. Each is kept packed until it is asked for: an unchanged night needs few, however large the store."""

    def __init__(self, packed: dict[str, str]) -> None:
        self.data = packed

    def __getitem__(self, page_id: str) -> Visit:
        return Visit.unpacked(self.data[page_id])

    def __setitem__(self, page_id: str, visit: Visit) -> None:
        self.data[page_id] = visit.packed()
