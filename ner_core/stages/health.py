"""Rules that tell a broken source or model from an ordinary night."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from ner_core.stages.result import Check

SILENT_DAYS = 7
RATE_FACTOR = 2.5
MENTIONS_TO_TELL = 50


def still_publishing(growth_days: Sequence[date], today: date) -> Check:
    """A domain is silent if it used to grow, and has now paused for a week and twice as long as it ever did."""
    if len(growth_days) < 3:
        return Check(True, "Too few days with new pages to know this domain's pace.")
    longest_pause = max((later - earlier).days for earlier, later in pairwise(growth_days))
    pause = (today - growth_days[-1]).days
    if pause >= max(SILENT_DAYS, 2 * longest_pause):
        return Check(False, f"No new page for {pause} days; the longest pause before was {longest_pause}.")
    return Check(True, f"The last new page came on {growth_days[-1]}.")


def pages_have_text(pages: int, empty: int, recent: int, recent_empty: int) -> Check:
    """The latest pages count apart, or a large domain would hide a new layout for months."""
    if not pages:
        return Check(False, "This domain has no pages. Check its name, and its source's address or files.")
    for count, total, share, which in ((empty, pages, 0.25, ""), (recent_empty, recent, 0.5, "latest ")):
        if count > total * share:
            return Check(
                False,
                f"{count:,} of the {total:,} {which}pages gave no text. If the site's layout has changed, override "
                "its selectors in evertag.yaml: the stored pages are then cleaned again.",
            )
    return Check(True, f"{pages - empty:,} of {pages:,} pages have text.")


def steady_mention_rate(batches: Sequence[Sequence[int]]) -> Check:
    """Compare the last batch of (characters, mentions) with those before it."""
    characters, mentions = batches[-1] if batches else (0, 0)
    earlier_characters, earlier_mentions = (sum(batch[column] for batch in batches[:-1]) for column in (0, 1))
    expected = characters * earlier_mentions / max(earlier_characters, 1)
    if earlier_mentions < MENTIONS_TO_TELL or max(mentions, expected) < MENTIONS_TO_TELL:
        return Check(True, "Too few mentions to tell a change from chance.")
    steady = expected / RATE_FACTOR <= mentions <= expected * RATE_FACTOR
    return Check(steady, f"The latest text has {mentions:,} mentions; the earlier rate would give {expected:,.0f}.")
