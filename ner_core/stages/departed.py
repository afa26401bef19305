"""Domains that have tables, and are no longer the track's."""

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.errors import EvertagError
from ner_core.stages.documents import HOW_TO_CONFIRM, documents
from ner_core.stages.ledger import Ledger
from ner_core.stages.pages import pages
from ner_core.stages.stage import Step
from ner_core.stages.track import Track
from ner_core.store.files import remove


def departed_domains(track: Track) -> list[str]:
    return sorted({folder.name for folder in track.paths.all_entities.glob("[!.]*/")} - {*track.domains})


def _has_vanished(track: Track, domain: str) -> bool:
    """Its folder was found by a source that is still there, and its documents have not turned up under a new name."""
    last = Ledger(track.paths).result(Step(pages, domain))
    finders = [source.files for source in track.config.sources if source.files and not source.domains]
    if not (last and last.path and any(last.path.is_relative_to(folder) for folder in finders)):
        return False
    own, *others = (track.tables(name).documents.read(["text"])["text"] for name in (domain, *track.domains))
    present = pa.chunked_array([chunk for texts in others for chunk in texts.chunks], pa.string())
    return 2 * (pc.sum(pc.is_in(own, present)).as_py() or 0) < len(own)


def retire_departed(track: Track, allow_shrink: bool) -> None:
    """Move their entities to where no reader of the track counts them. Pages and documents stay where they are."""
    for domain in departed_domains(track):
        if not allow_shrink and _has_vanished(track, domain):
            raise EvertagError(
                f"The files of the domain '{domain}' are gone. The tables stay as they were. {HOW_TO_CONFIRM}"
            )
        with track.lock(documents.name, domain):
            remove(track.paths.links(domain))
            remove(track.paths.review_queue(domain))
            remove(retired := track.paths.retired(track.paths.entities(domain)))
            retired.parent.mkdir(parents=True, exist_ok=True)
            track.paths.entities(domain).rename(retired)
