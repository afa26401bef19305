"""An asset for each stage of the track's recipe, whatever those stages are."""

from typing import Any

import dagster as dg

from assets.metadata import metadata_of, plots_in
from assets.stage import CheckKind, StageFunction, domain_partitions, key_of, stage_asset
from ner_core.learn.job import Artifact
from ner_core.learn.stages import Stage, stages_of
from ner_core.stages.gate import submit_candidate
from ner_core.stages.learning import open_learner, recipe_version
from ner_core.stages.track import Outcome, Track
from ner_core.stages.weak_labels import update_weak_labels
from ner_core.store.files import fingerprint

LESSON = "inputs_version"  # the metadata by which a night tells that a stage has nothing new to learn from


def round_keys(track: Track) -> list[str]:
    return [str(number) for number in range(1, track.config.learning_recipe.rounds + 1)]


def _report(artifact: Artifact) -> dict[str, Any]:
    about = {"version": artifact.version, "reused": artifact.reused, "path": artifact.folder}
    return artifact.report | plots_in(artifact.folder) | about


def _summary(artifact: Artifact) -> str:
    return f"{'reused' if artifact.reused else 'made'} {artifact.version}"


def _one_artifact(stage: Stage) -> StageFunction:
    def run(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        with open_learner(track) as learning:
            artifact = learning.ensure(stage.name, context.partition_key if stage.partitions else None)
            return Outcome(artifact.version, _summary(artifact), _report(artifact) | {LESSON: learning.lesson.version})

    return run


def _rounds(stage: Stage) -> StageFunction:
    def run(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        with open_learner(track) as learning:
            for key in context.partition_keys:
                artifact = learning.learner.ensure(stage.name, key)
                context.add_asset_metadata(metadata_of(_report(artifact)), partition_key=key)
            # A run has one data version for all its rounds. Every round follows from the first and the recipe.
            version = fingerprint(learning.learner.ensure(stage.name, "1").version, recipe_version(track))
            return Outcome(version, f"round {key}: {_summary(artifact)}", {LESSON: learning.lesson.version})

    return run


def _candidate(track: Track, context: dg.AssetExecutionContext) -> Outcome:
    with open_learner(track) as learning:
        artifact = learning.ensure("candidate")
        version, gate = submit_candidate(track, learning)
        report = _report(artifact) | {"model_version": version, LESSON: learning.lesson.version}
        return Outcome(version, f"{'reused' if artifact.reused else 'trained'} {version}", report, {"gate": gate})


def _mapping(track: Track, upstream: str | None, downstream: str | None) -> dg.PartitionMapping | None:
    if upstream == downstream == "domain":  # a domain's stage learns from its own and all earlier domains
        domains = track.domains
        return dg.StaticPartitionMapping({domain: domains[index:] for index, domain in enumerate(domains)})
    return dg.AllPartitionMapping() if upstream and upstream != downstream else None


def _weak_labels(track: Track) -> dg.AssetsDefinition:
    config = track.config
    pools = dg.AssetDep(key_of(track, "pool"), partition_mapping=dg.AllPartitionMapping())
    version = fingerprint(config.labels.types, config.labels.from_dictionary, config.objects.columns)

    @stage_asset(
        track, "weak_labels", phase="learning", needs=["labels", "dictionary", pools], settings_version=version
    )
    def weak_labels(track: Track, context: dg.AssetExecutionContext) -> Outcome:
        """Dictionary matches and page fields, which stand in for train labels until there are some."""
        return update_weak_labels(track)

    return weak_labels


def learning_assets(track: Track) -> list[dg.AssetsDefinition]:
    stages = stages_of(track.config.learning_recipe)
    kinds = {"pool": "domain"} | {stage.name: stage.partitions for stage in stages}
    assets = [_weak_labels(track)]
    for stage in stages:
        function, options = _one_artifact(stage), dict[str, Any](phase="learning")
        if stage.name == "candidate":
            gate = CheckKind("The candidate scores at least as well as the champion on the current dev set.", "notice")
            function, options = _candidate, {"phase": "serving", "checks": {"gate": gate}}
        elif stage.partitions == "round":
            function = _rounds(stage)
            options["partitions"] = dg.StaticPartitionsDefinition(round_keys(track))
            options["backfill_policy"] = dg.BackfillPolicy.single_run()
        elif stage.partitions == "domain":
            options["partitions"] = domain_partitions(track)
        needs = [
            dg.AssetDep(key_of(track, need), partition_mapping=_mapping(track, kinds.get(need), stage.partitions))
            for need in (*stage.needs, *["weak_labels"] * ("labels" in stage.needs))
        ]
        options |= {"needs": needs, "settings_version": recipe_version(track)}
        assets.append(stage_asset(track, stage.name, description=stage.description, **options)(function))
    return assets
