"""Each stage of a track as an asset."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from assets.files import FILES_READ_BY, file_specs, report_file_changes
from assets.keys import key_of
from assets.metadata import metadata_of_result
from assets.options import option_fields, options_of
from assets.witness import DagsterWitness, check_outcomes, read_keys
from ner_core.errors import EvertagError, plain_faults
from ner_core.stages.engine import Engine
from ner_core.stages.plan import Plan
from ner_core.stages.stage import SiteOpener, Stage, Step


@contextmanager
def plain_failures() -> Iterator[None]:
    """A fault that the user can mend fails the run with its message, and no traceback of evertag's."""
    try:
        with plain_faults():
            yield
    except EvertagError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def _dependency(plan: Plan, stage: Stage, key: dg.AssetKey) -> dg.AssetDep:
    read = plan.by_name.get(key.path[-1])
    if not (read and read.partitions):
        return dg.AssetDep(key)
    if read.partitions != stage.partitions:
        return dg.AssetDep(key, partition_mapping=dg.AllPartitionMapping())
    # Only time windows may depend on an asset's own earlier partitions, so a chain is drawn from what feeds it.
    keys = plan.partitions(stage)
    onward = {key: keys[place:] for place, key in enumerate(keys)}
    return dg.AssetDep(key, partition_mapping=dg.StaticPartitionMapping(onward) if stage.chained else None)


def _asset(plan: Plan, stage: Stage, open_site: SiteOpener) -> dg.AssetsDefinition:
    def materialise(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
        steps = [Step(stage, key) for key in context.partition_keys] if stage.partitions else [Step(stage)]
        # Dagster would give a range of partitions one version, so the witness records each of those.
        own, op = steps[0] if len(steps) == 1 else None, context.op_execution_context
        with plain_failures():
            if stage.name in FILES_READ_BY or stage.phase == "learn":
                report_file_changes(plan.track, context.instance)
            engine = Engine(plan, options_of(op.op_config or {}, open_site), DagsterWitness(plan, op, own))
            *_, result = [engine.update(step, retell=True) for step in steps]
        if own:
            yield dg.MaterializeResult(
                metadata=metadata_of_result(result),
                data_version=dg.DataVersion(result.version),
                check_results=[dg.AssetCheckResult(**outcome) for outcome in check_outcomes(stage, result)],
            )

    key = key_of(plan.track, stage.name)
    partitions = dg.StaticPartitionsDefinition(plan.partitions(stage)) if stage.partitions else None
    return dg.asset(
        key=key,
        description=stage.description,
        deps=[_dependency(plan, stage, read) for read in read_keys(plan, stage)],
        partitions_def=partitions,
        backfill_policy=dg.BackfillPolicy.single_run() if stage.partitions == "round" else None,
        check_specs=[
            dg.AssetCheckSpec(name, asset=key, description=kind.description, partitions_def=partitions)
            for name, kind in stage.checks.items()
        ],
        config_schema=option_fields(stage.options) or None,
        code_version=plan.ways[stage],
        group_name=plan.track.name,
        output_required=False,
    )(materialise)


def track_assets(plan: Plan, open_site: SiteOpener) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    """With the user's files that they read."""
    with warnings.catch_warnings():  # Dagster calls checks by partition a preview, and backfill policies a beta
        warnings.simplefilter("ignore", dg.PreviewWarning)
        warnings.simplefilter("ignore", dg.BetaWarning)
        return [*file_specs(plan.track), *(_asset(plan, stage, open_site) for stage in plan.stages)]
