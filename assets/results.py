"""What people read and label: the tables, the report and the review queue."""

from datetime import date
from typing import Any

import dagster as dg

from assets.learning import round_keys
from assets.stage import domain_partitions, key_of, stage_asset
from ner_core.learn.stages import stages_of
from ner_core.results.report import Crawl, History, update_report
from ner_core.stages.review_queue import update_queue
from ner_core.stages.tables import update_tables
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint

_EVENTS = dg.DagsterEventType


def _latest(instance: dg.DagsterInstance, key: dg.AssetKey, partition: str) -> dg.EventLogRecord | None:
    wanted = dg.AssetRecordsFilter(asset_key=key, asset_partitions=[partition])
    return next(iter(instance.fetch_materializations(wanted, limit=1).records), None)


def _metadata(record: dg.EventLogRecord | None) -> dict[str, Any]:
    event = record.asset_materialization if record else None
    return {name: value.value for name, value in event.metadata.items()} if event else {}


def _faults(instance: dg.DagsterInstance, track: Track, name: str, domain: str) -> list[str]:
    """The errors and alerts among the checks of the asset's last run."""
    record = _latest(instance, key := key_of(track, name), domain)
    entries = instance.all_logs(record.run_id, of_type=_EVENTS.ASSET_CHECK_EVALUATION) if record else []
    checks: list[Any] = [entry.get_dagster_event().event_specific_data for entry in entries]
    failed = [check for check in checks if check.asset_key == key and not check.passed]
    return [check.description for check in failed if check.metadata["level"].value != "notice"]


def _crawl(instance: dg.DagsterInstance, track: Track, domain: str) -> Crawl:
    if not (record := _latest(instance, key_of(track, "pages"), domain)):
        return Crawl(faults=["This domain has never been read."])
    faults = [fault for name in ("pages", "documents", "entities") for fault in _faults(instance, track, name, domain)]
    report = _metadata(record)
    return Crawl(str(date.fromtimestamp(record.timestamp)), report.get("fetched"), faults, report.get("problems", ()))


def _history(instance: dg.DagsterInstance, track: Track) -> History:
    stages, curve, knowledge = {stage.name for stage in stages_of(track.config.learning_recipe)}, [], {}
    if "self_training" in stages:
        last_round = _latest(instance, key_of(track, "self_training"), round_keys(track)[-1])
        curve = _metadata(last_round).get("dev_f1_by_round", [])
    for domain in track.domains if "prefix_kb" in stages else ():
        if known := _metadata(_latest(instance, key_of(track, "prefix_kb"), domain)):
            knowledge[domain] = {kind: known[f"known_{kind}"] for kind in ("prefixes", "names")}
    return History({domain: _crawl(instance, track, domain) for domain in track.domains}, curve, knowledge)


def result_assets(track: Track) -> list[dg.AssetsDefinition]:
    config = track.config

    @stage_asset(
        track,
        "review_queue",
        phase="results",
        needs=["sentences", "pool", "labels", "champion"],
        partitions=domain_partitions(track),
        settings_version=fingerprint(config.review, config.labels.types),
    )
    def review_queue(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """The sentences most worth labelling next, ready for Label Studio or doccano."""
        return update_queue(track, context.partition_key)

    @stage_asset(
        track,
        "tables",
        phase="results",
        needs=["entities", "documents"],
        settings_version=fingerprint(config.names, config.objects),
    )
    def tables(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """Mentions after the list of names, their counts, and a row for each object, as Parquet and CSV."""
        return update_tables(track)

    @stage_asset(track, "report", phase="results", needs=["tables", "champion"])
    def report(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """One HTML page: entities in their sentences, the model's scores and mistakes, and crawl health."""
        return update_report(track, _history(context.instance, track))

    return [review_queue, tables, report]
