"""`dictionary`: the track's catalogues and word lists as one set of typed entries."""

from collections.abc import Iterator
from itertools import chain, islice

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.records import Entry
from ner_core.crawl.lncrc import fetch_entries
from ner_core.errors import EvertagError
from ner_core.formats.catalogue import read_entries
from ner_core.stages.config import DictionarySource
from ner_core.stages.sources import listing_version
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint
from ner_core.store.versions import Version, Versions


def current_dictionary(track: Track) -> Version | None:
    if not track.config.dictionaries:
        return None
    if current := Versions(track.paths.dictionary).current():
        return current
    raise EvertagError("The dictionary has not been built yet. Materialise `dictionary` first.")


def _open(track: Track, source: DictionarySource) -> tuple[object, Iterator[Entry]]:
    """A value that changes when the source does, and its entries, which are read only if they are wanted."""
    if source.file:
        return listing_version((source.file,)), read_entries(source.file, track.lang, source.type)
    assert source.lncrc is not None
    folder = track.paths.lncrc(fingerprint(source.lncrc))
    entries = fetch_entries(source.lncrc, folder, track.config.crawl, track.paths.pace, track.progress)
    first = list(islice(entries, 1))  # which fetches the pages that are still missing
    return len(list(folder.iterdir())), chain(first, entries)


def update_dictionary(track: Track) -> Outcome:
    """Build the dictionary if its files have changed, or more of LNCRC's list has been fetched."""
    sources, versions = track.config.dictionaries, Versions(track.paths.dictionary)
    if not sources:
        return Outcome("none", "no dictionary is configured", {"entries": 0})
    with track.lock("dictionary"):
        states, entries = zip(*(_open(track, source) for source in sources), strict=True)
        made_from = fingerprint(states, track.lang, sources)
        version = versions.current()
        if version is None or version.made_from != made_from:
            built = Dictionary.build(chain(*entries), track.lang)
            report = {"entries": len(built), **{f"entries/{name}": count for name, count in built.counts.items()}}
            version = versions.publish(made_from, report, built.save)
    return Outcome(version.name, f"{version.report['entries']:,} entries", version.report | {"path": version.folder})
