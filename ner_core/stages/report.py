"""`report`: one HTML page for a track."""

from collections.abc import Sequence
from dataclasses import replace

from ner_core.corpus.record_tables import read_records
from ner_core.learn.outcomes import Round, Snapshot
from ner_core.results.examples import dev_examples, entity_examples
from ner_core.results.report import Crawl, Growth, domain_row, render, version_rows
from ner_core.stages.documents import documents
from ner_core.stages.entities import entities
from ner_core.stages.findings import findings_of
from ner_core.stages.gate import ChampionResult
from ner_core.stages.labels import LabelsResult
from ner_core.stages.learning import LearningResult
from ner_core.stages.ledger import Ledger
from ner_core.stages.pages import PagesResult, pages
from ner_core.stages.result import Result
from ner_core.stages.stage import Stage, Step, Work, stage
from ner_core.stages.tables import COUNTS
from ner_core.stages.track import Track
from ner_core.store.files import file_digest, whole_file
from ner_core.store.parquet import read_table
from ner_core.tagging.tagger import Tagger


class ReportResult(Result):
    sentences: int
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


@stage(
    "publish",
    code=1,
    needs=["tables"],
    uses=["labels", "candidate", "champion"],
    outside=lambda track, _: [_crawl(track, domain) for domain in track.domains],
)
def report(work: Work) -> ReportResult:
    """One HTML page: entities in their sentences, the model's scores and mistakes, and crawl health."""
    track, champion, labels = work.track, work.find(ChampionResult), work.find(LabelsResult)
    domains = {domain: track.tables(domain) for domain in track.domains}
    examples = entity_examples(domains, read_table(track.paths.result_table(COUNTS)), track.lang)
    dev = None
    if champion and labels and labels.dev_file:
        gold = [replace(record, words=None) for record in read_records(labels.dev_file)]
        dev = dev_examples(Tagger.load(track.registry.folder(champion.version)), gold)
    page = render(
        track=track.name,
        lang=track.lang,
        champion=champion and champion.version,
        labels=sorted({*examples["commonest"], *(dev["scores"]["by_type"] if dev else ())}),
        entities=examples,
        dev=dev,
        versions=version_rows(track.registry.history()),
        domains=[domain_row(domain, own, _crawl(track, domain)) for domain, own in domains.items()],
        history=_growth(work),
    ).encode()
    with whole_file(file := track.paths.report) as draft:
        draft.write_bytes(page)
    return ReportResult(
        version=file_digest(file), summary=str(file), path=file, sentences=len(examples["sentences"]), bytes=len(page)
    )


def report_after(learning: Sequence[Stage]) -> Stage:
    """It also shows how the recipe's rounds or domains went."""
    return replace(report, uses=[*report.uses, *(one.name for one in learning if one.partitions)])
