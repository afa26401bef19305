"""The one way that a stage function becomes an asset."""

import logging
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import dagster as dg

from assets.metadata import metadata_of
from ner_core.errors import EvertagError, plain_faults
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint

# A night runs the `learning` assets one by one before the gate, and the `results` assets after tagging.
Phase = Literal["corpus", "learning", "serving", "results"]
PHASE_TAG = "evertag/phase"
FILES_TAG = "evertag/files"  # on a result that passed its checks: a night need not make it again while it holds
StageFunction = Callable[[Track, dg.AssetExecutionContext], Outcome]

_log = logging.getLogger("evertag")


class CheckKind(NamedTuple):
    """A failed `error` fails the night; an `alert` calls the webhook too; a `notice` is only shown."""

    description: str
    level: Literal["error", "alert", "notice"]


def key_of(track: Track, name: str) -> dg.AssetKey:
    return dg.AssetKey([track.name, name])


def domain_partitions(track: Track) -> dg.StaticPartitionsDefinition:
    return dg.StaticPartitionsDefinition(track.domains)


def options_of(context: dg.AssetExecutionContext) -> Mapping[str, Any]:
    return context.op_execution_context.op_config or {}


def files_version(path: Path) -> str:
    """Changes when a table's files do, whoever changes them."""
    stats = ((file, file.stat()) for file in (path, *sorted(path.glob("[!.]*"))) if file.is_file())
    return fingerprint([(file.name, stat.st_size, stat.st_mtime_ns) for file, stat in stats])


def _result(outcome: Outcome, checks: Mapping[str, CheckKind]) -> dg.MaterializeResult:
    results = [
        dg.AssetCheckResult(
            check_name=name,
            passed=bool(outcome.checks[name].passed),
            description=outcome.checks[name].message,
            severity=dg.AssetCheckSeverity.ERROR if kind.level == "error" else dg.AssetCheckSeverity.WARN,
            metadata={"level": kind.level},
        )
        for name, kind in checks.items()
    ]
    path = outcome.report.get("path")
    return dg.MaterializeResult(
        metadata=metadata_of(outcome.report),
        data_version=dg.DataVersion(outcome.version),
        check_results=results,
        tags={FILES_TAG: files_version(path)} if path and all(result.passed for result in results) else None,
    )


def stage_asset(
    track: Track,
    name: str,
    *,
    phase: Phase,
    needs: Iterable[str | dg.AssetDep] = (),
    partitions: dg.StaticPartitionsDefinition | None = None,
    checks: Mapping[str, CheckKind] = {},
    settings_version: str = "1",
    **asset_options: Any,
) -> Callable[[StageFunction], dg.AssetsDefinition]:
    """Decorate a function of (track, context). Its docstring is what the UI shows.

    `settings_version` changes with the part of evertag.yaml that the stage reads, which marks the asset as stale.
    """
    key = key_of(track, name)

    def decorate(function: StageFunction) -> dg.AssetsDefinition:
        def run(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
            where = name + (f"[{context.partition_key}]" if context.has_partition_key else "")

            def progress(message: str) -> None:
                context.log.info(message)
                # The learner's messages name their stage already.
                _log.info(
                    "%s/%s",
                    track.name,
                    message if message.startswith((f"{name}:", f"{name} [")) else f"{where}: {message}",
                )

            try:
                with plain_faults():
                    outcome = function(replace(track, progress=progress), context)
            except EvertagError as error:
                raise dg.Failure(str(error), allow_retries=False) from None
            progress(outcome.summary)
            return _result(outcome, checks)

        with warnings.catch_warnings():  # Dagster calls checks by partition a preview, and backfill policies a beta
            warnings.simplefilter("ignore", dg.PreviewWarning)
            warnings.simplefilter("ignore", dg.BetaWarning)
            return dg.asset(
                key=key,
                deps=[key_of(track, need) if isinstance(need, str) else need for need in needs],
                partitions_def=partitions,
                check_specs=[
                    dg.AssetCheckSpec(check, asset=key, description=kind.description, partitions_def=partitions)
                    for check, kind in checks.items()
                ],
                code_version=settings_version,
                group_name=track.name,
                tags={PHASE_TAG: phase},
                **{"description": function.__doc__, **asset_options},
            )(run)

    return decorate
