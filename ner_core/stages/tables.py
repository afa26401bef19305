"""`tables`: mentions after the user's list of names, their counts, and a row for each object."""

from pathlib import Path

from pydantic import Field

from ner_core.results.counts import counts_of
from ner_core.results.mentions import update_mentions
from ner_core.results.names import Names
from ner_core.results.objects import objects_table
from ner_core.results.spreadsheet import write_csv
from ner_core.stages.departed import departed_domains, retire_departed
from ner_core.stages.entities import EntitiesResult
from ner_core.stages.gate import ChampionResult
from ner_core.stages.result import Check, Result, StoredPath
from ner_core.stages.sources import listing_version
from ner_core.stages.stage import CheckKind, Work, stage
from ner_core.store.files import fingerprint, read_json, remove
from ner_core.store.parquet import write_table

COUNTS, OBJECTS = "counts", "objects"


class TablesResult(Result):
    rows: dict[str, int]
    names_listed: int
    files: list[StoredPath] = Field(repr=False)

    def outputs(self) -> list[Path]:
        return self.files


def _known_labels(work: Work) -> list[str]:
    if not (champion := work.find(ChampionResult)):
        return []
    card = read_json(work.track.registry.folder(champion.version) / "model.json")
    return [*work.track.config.labels.types, *card["labels"]]


def _one_model(work: Work) -> Check:
    """The UI shows an asset's checks for its latest partition alone, so this one speaks for all the domains."""
    champion, tagged = work.find(ChampionResult), work.each(EntitiesResult)
    behind = [
        name for name, one in tagged.items() if one.unfinished or one.model_version != (champion and champion.version)
    ]
    if behind:
        return Check(False, f"These domains still carry an earlier model's tags: {', '.join(behind)}.")
    return Check(True, "Every domain is tagged by the champion.")


@stage(
    "publish",
    code=1,
    needs=["documents", "sentences", "entities"],
    uses=["champion"],
    settings=lambda track: (track.config.names, track.config.objects, track.config.labels.types),
    outside=lambda track, _: (track.config.names and listing_version((track.config.names,)), departed_domains(track)),
    checks={"tagged_by_champion": CheckKind("No domain carries an earlier model's tags.", "notice", repeats=True)},
    options=["allow_shrink"],
    in_place=True,
)
def tables(work: Work) -> TablesResult:
    """Mentions after the list of names, their counts, and a row for each object, as Parquet and CSV."""
    track, config = work.track, work.track.config
    retire_departed(track, work.options.allow_shrink)
    names = Names.read(config.names, track.lang, _known_labels(work))
    domains = {domain: track.tables(domain) for domain in track.domains}
    tool = fingerprint(work.step.stage.code, [rule[:4] for rule in names.rules])
    for domain, own in domains.items():
        update_mentions(own, domain, names, tool, work.progress)

    made = {COUNTS: counts_of(domains, track.lang)}
    if config.objects.columns:
        made[OBJECTS] = objects_table(domains, config.objects, names)
    files = [file for own in domains.values() for file in own.mentions.files()]
    for name in (COUNTS, OBJECTS):
        parquet = track.paths.result_table(name)
        if name in made:
            write_table(parquet, made[name])
            write_csv(parquet.with_suffix(".csv"), made[name])
            files += [parquet, parquet.with_suffix(".csv")]
        else:
            remove(parquet)
            remove(parquet.with_suffix(".csv"))
    return TablesResult(
        version=fingerprint(work.way, tool, [(str(step), result.version) for step, result in work.inputs.items()]),
        summary=", ".join(f"{len(table):,} rows of {name}" for name, table in made.items()),
        path=track.paths.results,
        checks={"tagged_by_champion": _one_model(work)},
        preview=made[COUNTS][:10].to_pylist(),
        rows={name: len(table) for name, table in made.items()},
        names_listed=len(names.rules),
        files=files,
    )
