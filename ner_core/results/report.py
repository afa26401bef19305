"""`report`: one HTML page for a track, which needs no other file and no network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from ner_core.corpus.record_tables import read_records
from ner_core.results.examples import dev_examples, entity_examples
from ner_core.stages.documents import documents_table
from ner_core.stages.labels import dev_file
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import file_digest, fingerprint, whole_file
from ner_core.store.registry import Registry
from ner_core.store.versions import Versions
from ner_core.tagging.tagger import Tagger

_VERSIONS_KEPT = 30


@dataclass(frozen=True)
class Crawl:
    """A domain's last crawl."""

    day: str = ""
    fetched: int | None = None
    faults: Sequence[str] = ()  # failed checks
    problems: Sequence[str] = ()  # with single pages


@dataclass(frozen=True)
class History:
    """What the track's last runs reported."""

    crawls: Mapping[str, Crawl] = field(default_factory=dict)
    f1_by_round: Sequence[float] = ()
    knowledge: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # prefixes and names after each domain


def _kept(track: Track, part: str, made_from: object, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """The parts that read the corpus or run the model are made only when their inputs change."""
    notes = track.recall("report", part)
    if notes.get("made_from") != fingerprint(made_from):
        notes = {"made_from": fingerprint(made_from), "content": make()}
        track.remember("report", part, **notes)
    return notes["content"]


def _dev(track: Track, champion: str | None) -> dict[str, Any] | None:
    labels = Versions(track.paths.labels).current()
    if not (champion and labels and (dev := dev_file(labels))):
        return None
    folder = Registry(track.paths).folder(champion)
    return _kept(
        track, "dev", (champion, file_digest(dev)), lambda: dev_examples(Tagger.load(folder), read_records(dev))
    )


def _versions(track: Track) -> list[dict[str, Any]]:
    """Oldest first. Scores are remembered here, because housekeeping prunes the models."""
    known = track.recall("report", "versions")
    for model in Registry(track.paths).models():
        scores = model.scores or {}
        standing = "promoted" if model.promoted else "refused" if model.refusal else "candidate"
        known[model.version] = {"version": model.version, "registered": model.registered, "standing": standing}
        known[model.version] |= {"f1": scores.get("f1"), "dev": scores.get("dev")}
    versions = sorted(known.values(), key=lambda version: version["registered"])[-_VERSIONS_KEPT:]
    track.remember("report", "versions", **{version["version"]: version for version in versions})
    return versions


def _domain(track: Track, domain: str, history: History) -> dict[str, Any]:
    index = documents_table(track, domain).read(["characters", "published"])
    return {
        "name": domain,
        "documents": len(index),
        "empty": len(index.filter(pc.field("characters") == 0)),
        "newest": pc.max(index["published"]).as_py(),
        "crawl": history.crawls.get(domain, Crawl()),
    }


def _render(**content: Any) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader(Path(__file__).parent / "templates")
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "sort_keys": True}
    jinja.filters |= {"points": lambda share: f"{100 * share:.1f}", "commas": lambda count: f"{count:,}"}
    return jinja.get_template("report.html").render(content)


def update_report(track: Track, history: History) -> Outcome:
    champion, file = Registry(track.paths).champion, track.paths.report
    with track.lock("tables"):
        entities = _kept(track, "entities", track.recall("tables").get("version"), lambda: entity_examples(track))
        dev = _dev(track, champion)
        page = _render(
            track=track.name,
            lang=track.lang,
            champion=champion,
            labels=sorted({*entities["commonest"], *(dev["scores"]["by_type"] if dev else ())}),
            entities=entities,
            dev=dev,
            versions=_versions(track),
            domains=[_domain(track, domain, history) for domain in track.domains],
            history=history,
        ).encode()
        if not file.exists() or file.read_bytes() != page:
            with whole_file(file) as draft:
                draft.write_bytes(page)
    report = {"sentences": len(entities["sentences"]), "bytes": len(page), "path": file}
    return Outcome(file_digest(file), str(file), report)
