"""`tables` and `graph`: what the whole corpus says, as files that people and programs read."""

from collections.abc import Sequence

import pyarrow as pa

from ner_core.results.graph.files import write_graph
from ner_core.results.objects.columns import stray_corrections
from ner_core.results.pieces import kept_pieces
from ner_core.results.shards import Shard, shards_of
from ner_core.results.spreadsheet import write_csv
from ner_core.results.tables import make_tables
from ner_core.stages.links import WrittenResult, corrections_of, linkers_of, object_columns, object_domains
from ner_core.stages.result import Check
from ner_core.stages.stage import CheckKind, Work, stage
from ner_core.stages.track import Track
from ner_core.store.files import fingerprint, remove
from ner_core.store.parquet import read_table, write_table

_RULES_NAMED = 5


class TablesResult(WrittenResult):
    rows: dict[str, int]
    examples_learned_from: int


class GraphResult(WrittenResult):
    bytes: int


def track_shards(track: Track) -> list[Shard]:
    return list(shards_of(track.paths, track.domains, object_domains(track)))


def read_totals(track: Track) -> pa.Table:
    return read_table(track.paths.result_table("totals"))


def version_from_inputs(work: Work) -> str:
    return fingerprint(work.way, [(str(step), result.version) for step, result in work.inputs.items()])


def _rules_match(faults: Sequence[str]) -> Check:
    if not faults:
        return Check(True, "Every listed name and corrected cell matches something.")
    more = f" And {len(faults) - _RULES_NAMED:,} more." if len(faults) > _RULES_NAMED else ""
    return Check(False, " ".join(faults[:_RULES_NAMED]) + more)


@stage(
    "publish",
    code=1,
    needs=["documents", "links", "proposals"],
    settings=lambda track: (track.config.objects, track.config.links, track.domains),
    checks={"rules_match": CheckKind("Every listed name and corrected cell matches something.", "notice")},
    in_place=True,
)
def tables(work: Work) -> TablesResult:
    """Every mention with its entity, their counts, and a row for each object, as Parquet and CSV."""
    track, paths, shards = work.track, work.track.paths, track_shards(work.track)
    with kept_pieces(paths.pieces("tables"), work.way, also_in=[paths.mentions("")]) as pieces:
        made = make_tables(shards, linkers_of(work), object_columns(track), pieces)
    files = []
    for name in ("counts", "totals", "weeks", "objects"):
        parquet = paths.result_table(name)
        if sheet := made.sheets.get(name):
            write_table(parquet, sheet.table)
            write_csv(parquet.with_suffix(".csv"), *sheet)
            files += [parquet, parquet.with_suffix(".csv")]
        else:
            remove(parquet)
            remove(parquet.with_suffix(".csv"))
    faults = [f"{rule.where}: '{rule.text}' matches nothing." for rule in made.unused_rules]
    if "objects" in made.sheets:
        faults += stray_corrections(corrections_of(track), made.sheets["objects"].table)
    rows = {name: len(sheet.table) for name, sheet in made.sheets.items()}
    return TablesResult(
        version=version_from_inputs(work),
        summary=", ".join(f"{count:,} rows of {name}" for name, count in rows.items()),
        path=paths.results,
        checks={"rules_match": _rules_match(faults)},
        preview=made.sheets["counts"].table[:10].to_pylist(),
        files=[*files, *made.mention_files, *(shard.cells for shard in shards if shard.has_objects)],
        rows=rows,
        examples_learned_from=made.examples,
    )


@stage("publish", code=1, needs=["documents", "tables"])
def graph(work: Work) -> GraphResult:
    """Objects, entities and documents with their relations and evidence: for Neo4j, and as Turtle in CIDOC-CRM."""
    track, folder = work.track, work.track.paths.graph
    with kept_pieces(track.paths.pieces("graph"), fingerprint(work.way, object_columns(track))) as pieces:
        files = write_graph(folder, track.name, track_shards(track), read_totals(track), object_columns(track), pieces)
    size = sum(file.stat().st_size for file in files)
    return GraphResult(
        version=version_from_inputs(work), summary=f"{size:,} bytes", path=folder, files=files, bytes=size
    )
