"""What a domain's crawl still owes. It is saved with the links that it accounts for, so a stop loses none of them."""

import time
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel

from ner_core.store.files import read_json, write_json

SITEMAPS = "the sitemaps"
_REFUSALS_BEFORE_REST = 3
_REST_DAYS = 7


def has_passed(days: float, since: float) -> bool:
    """A moment in the future was noted under a wrong clock, and must not put work off until then."""
    return abs(time.time() - since) >= days * 86_400


class Period(NamedTuple):
    """Days from `first` to `last`, both included."""

    first: date = date.min
    last: date = date.max

    def overlaps(self, other: Period) -> bool:
        return self.first <= other.last and other.first <= self.last

    def without(self, other: Period) -> list[Period]:
        if not self.overlaps(other):
            return [self]
        before = [Period(self.first, other.first - timedelta(1))] if self.first < other.first else []
        after = [Period(other.last + timedelta(1), self.last)] if other.last < self.last else []
        return before + after


class Place(NamedTuple):
    """A page of a listing; the first has number 1."""

    address: str
    number: int


class Waiting(BaseModel):
    """A page that was found and is not stored yet. It is never given up."""

    address: str
    published: date | None = None
    announced: int = 0  # when it last changed, by a sitemap or feed
    failures: int = 0
    refusals: int = 0  # the failures that were the site's settled answer, such as 404
    tried_at: float = 0

    @property
    def resting(self) -> bool:
        return self.refusals >= _REFUSALS_BEFORE_REST and not has_passed(_REST_DAYS, self.tried_at)

    def note_failure(self, *, lasting: bool) -> None:
        self.failures += 1
        self.refusals += lasting
        self.tried_at = time.time()


class Frontier(BaseModel):
    waiting: dict[str, Waiting] = {}
    cursors: dict[str, Place] = {}  # by listing: the last page read of a walk that has not reached the end
    walked_at: dict[str, float] = {}  # by listing, or SITEMAPS: when it was last read in full
    newest_id: str | None = None  # the feed's newest item when it was last read
    newest_day: date | None = None
    first_day: date | None = None  # of the first crawl; what is older is history, and fetched only when asked for
    edited: dict[str, int] = {}  # by stored page: the time of an announced change that is not fetched yet
    periods: list[Period] = []  # to be filled from the sitemaps
    revisited_at: float = 0  # when stored pages were last checked for edits unasked

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate(read_json(path)) if path.exists() else cls()

    def save(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json", exclude_defaults=True))

    def is_due(self, source: str, days: float) -> bool:
        """Whether `source` is to be read in full again."""
        return has_passed(days, self.walked_at.get(source, 0))

    def owe(self, period: Period) -> None:
        self.settle(period)
        self.periods.append(period)

    def settle(self, period: Period) -> None:
        self.periods = [part for owed in self.periods for part in owed.without(period)]
