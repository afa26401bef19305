"""`report_content` and `report`: one HTML page for a track."""

from collections.abc import Sequence
from dataclasses import replace

import orjson

from ner_core.learn.outcomes import Round, Snapshot
from ner_core.results.counts import APART_COLUMNS
from ner_core.results.pieces import kept_pieces
from ner_core.results.report.blocks import held_blocks
from ner_core.results.report.mistakes import dev_mistakes
from ner_core.results.report.page import Crawl, Growth, domain_figures, outline, render, type_meanings, version_rows
from ner_core.stages.dev_sample import DevSampleResult
from ner_core.stages.documents import documents
from ner_core.stages.entities import entities
from ner_core.stages.findings import findings_of
from ner_core.stages.gate import ChampionResult
from ner_core.stages.labels import LabelsResult
from ner_core.stages.learning import LearningResult
from ner_core.stages.ledger import Ledger
from ner_core.stages.links import object_columns
from ner_core.stages.pages import PagesResult, pages
from ner_core.stages.result import Result
from ner_core.stages.scoring import marked
from ner_core.stages.stage import Stage, Step, Work, stage
from ner_core.stages.tables import TablesResult, read_totals, track_shards, version_from_inputs
from ner_core.stages.track import Track
from ner_core.store.files import file_digest, whole_file
from ner_core.store.parquet import read_table


class ContentResult(Result):
    documents_held: int
    documents_left_out: int


class ReportResult(Result):
    bytes: int


def _crawl(track: Track, domain: str) -> Crawl:
    steps = [Step(one, domain) for one in (pages, documents, entities)]
    faults = [found.message for found in findings_of(track, steps) if found.level != "notice"]
    last = Ledger(track.paths).result(steps[0])
    if not isinstance(last, PagesResult):
        return Crawl(faults=faults or ["This domain has never been read."])
    return Crawl(str(last.day), last.fetched, faults, last.problems)


def _growth(work: Work) -> Growth:
    curve, knowledge = [], {}
    for step, result in work.inputs.items():
        outcome = result.outcome if isinstance(result, LearningResult) else None
        if isinstance(outcome, Round):
            curve = outcome.f1_by_round
        elif isinstance(outcome, Snapshot):
            knowledge[step.partition] = {"prefixes": outcome.known_prefixes, "names": outcome.known_names}
    return Growth(curve, knowledge)


@stage("publish", code=1, needs=["documents", "tables"], uses=["labels", "champion"])
def report_content(work: Work) -> ContentResult:
    """What the report holds of the tables, compressed, and the model's mistakes on the dev set."""
    track, champion, labels = work.track, work.find(ChampionResult), work.find(LabelsResult)
    totals, dev = read_totals(track), None
    with kept_pieces(track.paths.pieces("report"), work.way) as pieces:
        held = held_blocks(track_shards(track), totals, pieces)
    if champion and champion.dev and labels and labels.dev_file:
        dev = dev_mistakes(*marked(track, champion.version, labels.dev_file))
    counts = read_table(track.paths.result_table("counts"), ["domain", "mentions", *APART_COLUMNS])
    content = {
        "held": held._asdict(),
        "outline": outline(totals),
        "labels": sorted({*totals["label"].unique().to_pylist(), *(dev["scores"]["by_type"] if dev else ())}),
        "dev": dev,
        "domains": {domain: domain_figures(domain, track.tables(domain), counts) for domain in track.domains},
    }
    with whole_file(file := track.paths.report_content) as draft:
        draft.write_bytes(orjson.dumps(content, default=list))
    return ContentResult(
        version=version_from_inputs(work),
        summary=f"{held.documents:,} of {held.all_documents:,} documents held",
        path=file,
        documents_held=held.documents,
        documents_left_out=held.all_documents - held.documents,
    )


@stage(
    "publish",
    code=1,
    needs=["tables", "report_content"],
    uses=["candidate", "champion", "dev_sample"],
    settings=lambda track: track.config.meanings,
    outside=lambda track, _: [_crawl(track, domain) for domain in track.domains],
)
def report(work: Work) -> ReportResult:
    """One HTML page: objects, entities and their sentences, the model's scores and mistakes, and crawl health."""
    track, champion, tables = work.track, work.find(ChampionResult), work.need(TablesResult)
    content, version = orjson.loads(track.paths.report_content.read_bytes()), champion.version if champion else None
    dev_f1 = content["dev"] and content["dev"]["scores"]["f1"]
    checks = tables.checks | (sample.checks if (sample := work.find(DevSampleResult)) else {})
    page = render(
        **content,
        track=track.name,
        lang=track.lang,
        champion=version,
        scores={name: getattr(champion, name) for name in ("dev", "test") if champion and getattr(champion, name)},
        meanings=type_meanings(content["labels"], track.config.meanings),
        columns=[one._asdict() | {"linked": one.label in track.config.links} for one in object_columns(track)],
        objects=tables.rows.get("objects"),
        warnings=[check.message for check in checks.values() if not check.passed],
        review_folder=track.paths.review.relative_to(track.paths.data.parent),
        versions=version_rows(track.registry.history(), version, dev_f1),
        crawls={domain: _crawl(track, domain) for domain in content["domains"]},
        history=_growth(work),
    ).encode()
    with whole_file(file := track.paths.report) as draft:
        draft.write_bytes(page)
    return ReportResult(version=file_digest(file), summary=str(file), path=file, bytes=len(page))


def report_after(learning: Sequence[Stage]) -> Stage:
    """It also shows how the recipe's rounds or domains went."""
    return replace(report, uses=[*report.uses, *(one.name for one in learning if one.partitions)])
