"""The entities of the whole corpus: short forms completed from other documents, one name each, and their parents.

It works on forms, the distinct ways in which a shard's rows are linked, and never on the rows themselves.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.hashing import Array
from ner_core.results.arrays import as_array, beside, columns_of, looked_up, number_for, run_starts, table_of
from ner_core.results.lines import joined
from ner_core.results.linking.linker import Entity
from ner_core.results.linking.linkers import LINK, Linkers

FORM = pa.schema([("label", pa.string()), *LINK])
FORMS = FORM.append(pa.field("uses", pa.int64()))
_ENTITY = pa.schema([FORMS.field(name) for name in ("label", "entity_id", "name", "path", "parent", "node", "uses")])
_YEARS = pa.schema({"node": pa.int64(), "first_year": pa.int32(), "last_year": pa.int32()})


class Register(NamedTuple):
    entities: pa.Table  # by node: label, entity_id, name, path, node, parent (a node too), first_year, last_year
    rows: Array  # for each form, the row of its entity


def forms_of(rows: pa.Table) -> tuple[pa.Table, Array]:
    """The distinct forms, and the place of each row's among them."""
    numbered = rows.select(FORM.names).append_column("row", pa.array(np.arange(len(rows))))
    groups = numbered.group_by(FORM.names, use_threads=False).aggregate([("row", "list")])
    members, places = as_array(groups["row_list"]), np.zeros(len(rows), np.int32)
    places[members.flatten().to_numpy()] = pc.list_parent_indices(members).to_numpy()
    return groups.select(FORM.names).append_column("uses", pc.list_value_length(members)).cast(FORMS), places


def _row(label: str, entity: Entity) -> tuple:
    """With no uses, so that a name which the text uses comes first."""
    return label, *entity, number_for(label, entity.id), 0


def _fuller_entities(forms: pa.Table) -> dict[tuple[str, str], Counter[Entity]]:
    """By type and stem, the entities that a short form could stand for, with how many documents have each."""
    offering = forms.filter(pc.is_valid(forms["stems"]))
    stems = pc.split_pattern(as_array(offering["stems"]), " ")
    asked = pc.is_in(stems.flatten(), pc.unique(forms["stem"]).drop_null())
    offers = offering.select(_ENTITY.names).take(pc.list_parent_indices(stems).filter(asked))
    offers = offers.append_column("stem", stems.flatten().filter(asked))
    keys = ["label", "stem", "entity_id", "path", "parent"]
    votes = offers.group_by(keys).aggregate([("uses", "sum"), ("name", "min")])
    fuller: dict[tuple[str, str], Counter[Entity]] = defaultdict(Counter)
    for label, stem, id, path, parent, name, uses in zip(
        *columns_of(votes, *keys, "name_min", "uses_sum"), strict=True
    ):
        fuller[label, stem][Entity(id, name, path, parent)] = uses
    return fuller


def _completed(forms: pa.Table, linkers: Linkers) -> pa.Table:
    """`_ENTITY` for each form."""
    fuller = _fuller_entities(forms)
    asking = forms.filter(pc.is_in(forms["stem"], pa.array({stem for _, stem in fuller}, pa.string())))
    asked = asking.group_by(["label", "stem", "short"]).aggregate([("uses", "sum")])
    answers = {
        f"{label} {short}": _row(label, entity)
        for label, stem, short, uses in zip(*columns_of(asked, "label", "stem", "short", "uses_sum"), strict=True)
        if (label, stem) in fuller and (entity := linkers[label].complete(short, uses, fuller[label, stem]))
    }
    answer = pc.index_in(joined(forms["label"], " ", forms["short"]), pa.array(answers, pa.string()))
    places = np.where(answer.is_valid(), len(forms) + pc.fill_null(answer, 0).to_numpy(), np.arange(len(forms)))
    return pa.concat_tables([forms.select(_ENTITY.names), table_of(list(answers.values()), _ENTITY)]).take(places)


def _ancestors(entities: pa.Table, linkers: Linkers) -> Iterator[tuple]:
    parents = entities.filter(pc.is_valid(entities["parent"])).group_by(["label", "parent"]).aggregate([])
    passed = set()
    for label, id in zip(*columns_of(parents, "label", "parent"), strict=True):
        while id and (label, id) not in passed and (described := linkers[label].describe(id)):
            passed.add((label, id))
            yield _row(label, described.entity)
            id = described.entity.parent


def _one_name_each(entities: pa.Table, listed: Array) -> pa.Table:
    """The name from the user's list, or else the spelling that is used most. Sorted by node."""
    votes = pa.table(
        {
            "node": entities["node"],
            "name": entities["name"],
            "uses": entities["uses"].to_numpy() + (listed.astype(np.int64) << 32),
            "row": np.arange(len(entities)),
        }
    )
    names = votes.group_by(["node", "name"], use_threads=False).aggregate([("uses", "sum"), ("row", "min")])
    names = names.sort_by([("node", "ascending"), ("uses_sum", "descending"), ("name", "descending")])
    return entities.take(names["row_min"].filter(run_starts(names["node"].to_numpy())))


def _described(entities: pa.Table, linkers: Linkers) -> pa.Table:
    """With years, and with parents as nodes."""
    placed = np.flatnonzero(pc.is_valid(entities["path"]))
    parents = np.zeros(len(entities), np.int64)
    years = []
    of_placed = zip(placed, *columns_of(entities.take(placed), "label", "entity_id", "parent", "node"), strict=True)
    for row, label, id, parent, node in of_placed:
        parents[row] = number_for(label, parent) if parent else 0
        if described := linkers[label].describe(id):
            years.append((node, described.first_year, described.last_year))
    known = looked_up(entities["node"], table_of(years, _YEARS), "node").drop_columns("node")
    return beside(entities.drop_columns("uses"), pa.table({"parent": pa.array(parents, mask=parents == 0)}), known)


def register_of(forms: pa.Table, linkers: Linkers) -> Register:
    completed = _completed(forms, linkers)
    ancestors = table_of(list(_ancestors(completed, linkers)), _ENTITY)
    listed = np.append(forms["listed"].to_numpy(), np.zeros(len(ancestors), bool))
    entities = _described(_one_name_each(pa.concat_tables([completed, ancestors]), listed), linkers)
    return Register(entities, entities["node"].to_numpy().searchsorted(completed["node"].to_numpy()))
