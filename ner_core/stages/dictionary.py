"""`dictionary`: the track's catalogues and word lists as one set of typed entries."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from pydantic import Field

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.records import Entry
from ner_core.crawl.lncrc import fetch_entries
from ner_core.formats.account import Account
from ner_core.formats.catalogue import read_entries
from ner_core.stages.config import DictionarySource
from ner_core.stages.files_read import ALL_ROWS_READ, FilesResult, all_rows_read, files_read
from ner_core.stages.result import NO_VERSION
from ner_core.stages.sources import listing_version
from ner_core.stages.stage import Work, stage
from ner_core.stages.track import Track
from ner_core.store.files import fingerprint
from ner_core.store.versions import Versions


class DictionaryResult(FilesResult):
    entries: int = 0
    types: dict[str, int] = {}
    sources_read: str = Field(
        default="", repr=False
    )  # their state then, which for LNCRC's list is known only after fetching

    def load(self) -> Dictionary | None:
        return Dictionary.load(self.path) if self.path else None


def dictionary_files(track: Track) -> tuple[Path, ...]:
    return tuple(source.file for source in track.config.dictionaries if source.file)


def _open(work: Work, source: DictionarySource, accounts: list[Account]) -> tuple[object, Iterator[Entry]]:
    """A value that changes when the source does, and its entries, which are read only if they are wanted."""
    track = work.track
    if source.file:
        listed = read_entries(source.file, track.lang, source.type, source.columns, source.encoding, accounts)
        return listing_version((source.file,)), listed
    assert source.lncrc is not None
    folder = track.paths.lncrc(fingerprint(source.lncrc))
    entries = fetch_entries(source.lncrc, folder, track.config.crawl, track.paths.pace, work.progress)
    first = list(islice(entries, 1))  # which fetches the pages that are still missing
    return len(list(folder.iterdir())), chain(first, entries)


@stage(
    "read",
    code=2,
    settings=lambda track: (track.lang, track.config.dictionaries),
    outside=lambda track, _: listing_version(dictionary_files(track)),
    always=lambda track, _: any(source.lncrc for source in track.config.dictionaries),
    checks=ALL_ROWS_READ,
)
def dictionary(work: Work) -> DictionaryResult:
    """Typed entries from catalogues and word lists. Segmentation keeps them whole, and the tagger sees them."""
    track = work.track
    if not track.config.dictionaries:
        return DictionaryResult(version=NO_VERSION, summary="no dictionary is configured", checks=all_rows_read([]))
    accounts: list[Account] = []
    states, entries = zip(*(_open(work, source, accounts) for source in track.config.dictionaries), strict=True)
    if (kept := work.standing(DictionaryResult)) and kept.sources_read == fingerprint(states):
        return kept
    built = Dictionary.build(chain(*entries), track.lang)
    folder = Versions(track.paths.dictionary).publish(built.save)
    return DictionaryResult(
        version=folder.name,
        summary=f"{len(built):,} entries",
        path=folder,
        checks=all_rows_read(accounts),
        files_read=files_read(accounts),
        entries=len(built),
        types=built.counts,
        sources_read=fingerprint(states),
    )
