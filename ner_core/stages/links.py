"""`links` and `proposals`: the work on the results that each document can have by itself."""

from functools import partial
from pathlib import Path

import pyarrow as pa
from pydantic import Field

from ner_core.corpus.domain_tables import ENTITIES
from ner_core.results import links as linking
from ner_core.results.labelled import LABELLED, Labelled
from ner_core.results.linking.linkers import Linkers
from ner_core.results.names import Names
from ner_core.results.objects import proposals as proposing
from ner_core.results.objects.columns import Column, Corrections, read_corrections
from ner_core.stages.departed import departed_domains, retire_departed
from ner_core.stages.entities import EntitiesResult
from ner_core.stages.gate import ChampionResult
from ner_core.stages.labels import LabelsResult
from ner_core.stages.result import Check, Result, StoredPath
from ner_core.stages.sources import listing_version
from ner_core.stages.stage import CheckKind, Work, stage
from ner_core.stages.track import Track
from ner_core.store.files import fingerprint, read_json, remove
from ner_core.store.shards import ShardedTable

_SCHEMA = pa.schema([*ENTITIES, LABELLED, *linking.ADDED])


class WrittenResult(Result):
    files: list[StoredPath] = Field(repr=False)

    def outputs(self) -> list[Path]:
        return self.files


class LinksResult(WrittenResult):
    documents_linked: int
    names_listed: int


class ProposalsResult(WrittenResult):
    documents_read: int
    cells_corrected: int


def _links_table(track: Track, domain: str) -> ShardedTable:
    return ShardedTable(track.paths.links(domain), _SCHEMA, split_like=track.tables(domain).documents)


def _proposals_table(track: Track, domain: str) -> ShardedTable:
    return ShardedTable(track.paths.proposals(domain), proposing.SCHEMA, split_like=track.tables(domain).documents)


def _files_version(*files: object) -> str:
    return listing_version(tuple(file for file in files if isinstance(file, Path)))


def linkers_of(work: Work) -> Linkers:
    track, labels = work.track, []
    if champion := work.find(ChampionResult):
        card = read_json(track.registry.folder(champion.version) / "model.json")
        labels = [*track.config.labels.types, *card["labels"]]
    return Linkers.of(track.config.links, Names.read(track.config.names, track.lang, labels))


def object_columns(track: Track) -> list[Column]:
    settings = track.config.objects
    return [Column(name, label, settings.role_of(name, track.config.links)) for name, label in settings.columns.items()]


def object_domains(track: Track) -> list[str]:
    return list(track.config.objects.domains or track.domains) if track.config.objects.columns else []


def corrections_of(track: Track) -> Corrections:
    return read_corrections(track.config.objects.corrections, track.lang, track.config.objects.columns)


def _one_model(work: Work) -> Check:
    """The UI shows an asset's checks for its latest partition alone, so this one speaks for all the domains."""
    champion, tagged = work.find(ChampionResult), work.each(EntitiesResult)
    behind = [
        name
        for name, one in tagged.items()
        if one.documents_to_retag or one.model_version != (champion and champion.version)
    ]
    if behind:
        return Check(False, f"These domains still carry an earlier model's tags: {', '.join(behind)}.")
    return Check(True, "Every domain is tagged by the champion.")


def _unchanged(ids: list[str], table: ShardedTable, *others: ShardedTable) -> list[str]:
    """A document that changed after it was tagged waits for its new tags."""
    own = table.stamps(near=ids)
    for stamps in (other.stamps(near=ids) for other in others):
        ids = [id for id in ids if id in stamps and stamps[id].content == own[id].content]
    return ids


def _linked(track: Track, domain: str, labelled: Labelled, linkers: Linkers, ids: list[str]) -> pa.Table:
    tables = track.tables(domain)
    ids = _unchanged(ids, tables.entities, tables.sentences)
    sentences = tables.sentences.rows_of(ids)
    return linking.linked_mentions(
        labelled.over(tables.entities.rows_of(ids), sentences, domain), sentences, linkers, domain
    )


@stage(
    "publish",
    code=2,
    needs=["sentences", "entities"],
    uses=["labels", "champion"],
    settings=lambda track: (track.config.names, track.config.links, track.config.labels.types, track.domains),
    outside=lambda track, _: (
        _files_version(track.config.names, *track.config.links.values()),
        departed_domains(track),
    ),
    checks={"tagged_by_champion": CheckKind("No domain carries an earlier model's tags.", "notice", repeats=True)},
    options=["allow_shrink"],
    in_place=True,
)
def links(work: Work) -> LinksResult:
    """Mentions after your labels and list of names, each linked to an entity as far as its own document can tell."""
    track, linkers, labels = work.track, linkers_of(work), work.find(LabelsResult)
    labelled = Labelled(labels.records() if labels else [], track.lang)
    retire_departed(track, work.options.allow_shrink)
    tables, linked = {domain: _links_table(track, domain) for domain in track.domains}, 0
    tool = fingerprint(work.step.stage.code, labelled.version, linkers.version)
    for domain, table in tables.items():
        make_rows = partial(map, partial(_linked, track, domain, labelled, linkers))
        linked += len(table.follow(track.tables(domain).entities, tool, make_rows, work.progress).changed)
    return LinksResult(
        version=fingerprint(tool, {domain: table.version() for domain, table in tables.items()}),
        summary=f"{linked:,} documents linked",
        path=track.paths.links(""),
        checks={"tagged_by_champion": _one_model(work)},
        files=[file for table in tables.values() for file in table.files()],
        documents_linked=linked,
        names_listed=len(linkers.names.rules),
    )


def _proposed(track: Track, proposer: proposing.Proposer, is_tagged: bool, ids: list[str]) -> pa.Table:
    tables, mentions = track.tables(proposer.domain), _links_table(track, proposer.domain)
    present = tables.documents.stamps(near=ids)
    ids = [id for id in ids if id in present]
    read = _unchanged(ids, mentions, tables.sentences) if is_tagged else []
    return proposer.find(tables.documents.rows_of(ids), tables.sentences.rows_of(read), mentions.rows_of(read))


@stage(
    "publish",
    code=2,
    needs=["documents", "sentences", "links"],
    settings=lambda track: track.config.objects,
    outside=lambda track, _: _files_version(track.config.objects.corrections),
    in_place=True,
)
def proposals(work: Work) -> ProposalsResult:
    """All that might fill each cell of an object's row: a correction, a field, a default, or words of its page."""
    track, linkers, corrections = work.track, linkers_of(work), corrections_of(work.track)
    columns, domains, read = object_columns(track), object_domains(track), 0
    tables = {domain: _proposals_table(track, domain) for domain in domains}
    for folder in track.paths.proposals("").glob("*/"):
        if folder.name not in domains:
            remove(folder)
    for domain, table in tables.items():
        defaults, mentions = track.config.objects.defaults.get(domain, {}), _links_table(track, domain)
        is_tagged = bool(mentions.files())  # before the first model, the fields alone fill the table
        proposer = proposing.Proposer(columns, defaults, corrections, linkers, domain)
        tool = fingerprint(work.step.stage.code, proposer.version)
        make_rows = partial(map, partial(_proposed, track, proposer, is_tagged))
        source = mentions if is_tagged else track.tables(domain).documents
        read += len(table.follow(source, tool, make_rows, work.progress).changed)
    return ProposalsResult(
        version=fingerprint(
            work.way, {domain: table.version() for domain, table in tables.items()}, [*corrections.items()]
        ),
        summary=f"{read:,} documents read",
        path=track.paths.proposals(""),
        files=[file for table in tables.values() for file in table.files()],
        documents_read=read,
        cells_corrected=len(corrections),
    )
