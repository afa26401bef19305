"""The paged API of LNCRC, the national list of museum-held relics. Each page is kept, so a download can take nights."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock

from ner_core.corpus.records import Entry
from ner_core.crawl.addresses import absolute, host_of
from ner_core.crawl.challenge import refuse_challenge
from ner_core.crawl.faults import FetchError, StopError
from ner_core.crawl.fetcher import Fetcher, Politeness
from ner_core.errors import EvertagError
from ner_core.formats.catalogue import entries_of_row
from ner_core.store.files import read_json, write_json

PAGE_SIZE = 100
_COLUMNS = ("crName", "ccrAgeName", "collectionName")

Rows = list[dict[str, Any]]


def _request(fetcher: Fetcher, url: str, number: int) -> Rows:
    paging = {"currentPage": number, "pageSize": PAGE_SIZE}
    reply = fetcher.fetch(url, {"sort": {"collectionName": "1"}, "pageNation": paging, "keyWord": ""})
    try:
        rows = orjson.loads(reply.body)["data"]["data"]
    except ValueError, KeyError, TypeError:
        rows = None
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        refuse_challenge(url, reply.source)
        raise FetchError(url, "the answer has no rows under data.data")
    if (rows or number == 1) and not any("crName" in row for row in rows):
        raise FetchError(url, "no row of the answer has a crName")
    return rows


def _page_path(folder: Path, number: int) -> Path:
    return folder / f"page-{number:05}.json"


def _download(fetcher: Fetcher, url: str, folder: Path, max_pages: int) -> bool:
    """Fetch the pages that are missing, and say whether the list is whole. An empty page marks its end."""
    first = next(number for number in count(1) if not _page_path(folder, number).exists())
    previous = read_json(_page_path(folder, first - 1))["rows"] if first > 1 else None
    for number in range(first, first + max_pages):
        if previous == []:
            break
        try:
            rows = _request(fetcher, url, number)
        except (FetchError, StopError) as error:
            raise EvertagError(
                f"Page {number} of the LNCRC list failed. {error} The earlier pages are kept in {folder}, and the "
                "next run goes on from there. An exported catalogue file can replace the API."
            ) from error
        # Past the end, a server may repeat its last, short page.
        previous = [] if rows == previous and len(rows) < PAGE_SIZE else rows
        write_json(_page_path(folder, number), {"rows": previous})
    return previous == []


def fetch_entries(
    url: str,
    folder: Path,
    politeness: Politeness,
    pace_folder: Path,
    progress: Callable[[str], None] = lambda message: None,
) -> Iterator[Entry]:
    """Fetch up to `max_pages` more pages, then yield the entries of every row kept. A whole list costs no request."""
    if not (address := absolute("", url)):
        raise EvertagError(f"{url!r} is no web address: it must start with http:// or https://")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "download.lock"), Fetcher([host_of(address)], politeness, pace_folder) as fetcher:
        if not _download(fetcher, address, folder, politeness.max_pages):
            progress("The LNCRC list is not whole yet: max_pages was reached, and the next run goes on.")
    for path in sorted(folder.glob("page-*.json")):
        for row in read_json(path)["rows"]:
            yield from entries_of_row(*(str(row.get(column) or "") for column in _COLUMNS))
