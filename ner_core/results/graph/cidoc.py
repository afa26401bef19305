"""Objects as Turtle, in CIDOC-CRM 7.1."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.results.lines import Texts, bytes_of, joined
from ner_core.results.objects.columns import Column
from ner_core.store.shards import ID

# By a column's role: the class of its entities, and what leads from one to its parent and to one from an object.
_CLASSES = {"name": "E41_Appellation", "period": "E4_Period", "find_spot": "E53_Place", "keeper": "E74_Group"}
_WITHIN = {
    "period": "P10_falls_within",
    "find_spot": "P89_falls_within",
    "keeper": "P107i_is_current_or_former_member_of",
}
_FACTS = {
    "name": ("crm:P1_is_identified_by ", ""),
    "period": ("crm:P108i_was_produced_by [ a crm:E12_Production ; crm:P10_falls_within ", " ]"),
    "find_spot": (
        "crm:P12i_was_present_at [ a crm:E7_Activity ; crm:P2_has_type ev:find ; crm:P7_took_place_at ",
        " ]",
    ),
    "keeper": ("crm:P50_has_current_keeper ", ""),
}
_ESCAPES = (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("\r", "\\r"))


def _literal(texts: Texts) -> Texts:
    for letter, escaped in _ESCAPES:
        texts = pc.replace_substring(texts, letter, escaped)
    return joined('"', texts, '"')


def _optional(*parts: Texts | str) -> Texts:
    return pc.fill_null(joined(*parts), "")


def _in_name(text: str) -> str:
    return quote(text, safe="")


def opening(track: str, columns: Sequence[Column]) -> bytes:
    names = _literal(pa.array([column.name for column in columns], pa.string())).to_pylist()
    lines = [
        "@prefix crm: <http://www.cidoc-crm.org/cidoc-crm/> .",
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .",
        "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .",
        "@prefix ev: <urn:evertag:> .",
        *(
            f"@prefix {kind}: <urn:evertag:{_in_name(track)}:{kind}:> ."
            for kind in ("object", "document", "entity", "column")
        ),
        'ev:find a crm:E55_Type ; rdfs:label "find" .',
        *(
            f"column:{_local(column.name)} a crm:E55_Type ; rdfs:label {name} ."
            for column, name in zip(columns, names, strict=True)
        ),
    ]
    return "\n".join([*lines, ""]).encode()


def _local(name: str) -> str:
    """As it may stand after a prefix."""
    return _in_name(name).replace(".", "%2E").replace("~", "%7E").replace("-", "%2D")


def _year(years: Texts) -> Texts:
    """XML Schema has a year 0, so 221 BCE is -0220."""
    early = pc.less(years, 0)
    digits = pc.utf8_lpad(pc.abs(pc.if_else(early, pc.add(years, 1), years)).cast(pa.string()), 4, "0")
    return joined('"', pc.if_else(early, "-", ""), digits, '"^^xsd:gYear')


def entities(totals: pa.Table, columns: Sequence[Column]) -> Iterator[pa.Buffer]:
    """Those that an object's cell names, and all above them."""
    roles = {column.label: column.role for column in reversed(columns) if column.label}
    for label, role in roles.items():
        own = totals.filter((pc.field("label") == label) & (pc.field("objects") > 0))
        within = f"crm:{_WITHIN[role]}" if role in _WITHIN else "ev:within"
        last = _optional(" ; crm:P82b_end_of_the_end ", _year(own["last_year"]))
        span = " ; crm:P4_has_time-span [ a crm:E52_Time-Span ; crm:P82a_begin_of_the_begin "
        yield bytes_of(
            joined(
                *("entity:", own["node"], f" a crm:{_CLASSES.get(role or '', 'E1_CRM_Entity')}"),
                *(" ; rdfs:label ", _literal(own["name"])),
                _optional(" ; ev:path ", _literal(own["path"])),
                _optional(f" ; {within} entity:", own["parent"]),
                _optional(span, _year(own["first_year"]), last, " ]"),
                " .\n",
            )
        )


def objects(
    domain: str, documents: pa.Table, described: pa.Table, cells: pa.Table, columns: Sequence[Column]
) -> Iterator[pa.Buffer]:
    """`described` has the name and the notes of each document's object."""
    pages = pa.array([f"{_local(domain)}:{_local(id)}" for id in documents[ID].to_pylist()], pa.string())
    yield bytes_of(
        joined(
            *("object:", pages, " a crm:E22_Human-Made_Object ; rdfs:label ", _literal(described["name"])),
            _optional(" ; crm:P3_has_note ", _literal(described["notes"])),
            *(" ; crm:P70i_is_documented_in document:", pages, " .\n"),
            *("document:", pages, " a crm:E31_Document ; ev:id ", _literal(documents[ID])),
            _optional(" ; ev:url ", _literal(documents["url"])),
            " .\n",
        )
    )
    for name, _, role in columns:
        own = cells.filter((pc.field("column") == name) & pc.field("node").is_valid())
        subject = joined("object:", pages.take(pc.index_in(own[ID], documents[ID].combine_chunks())))
        entity = joined("entity:", own["node"])
        before, after = _FACTS.get(role or "", (f"column:{_local(name)} ", ""))
        yield bytes_of(
            joined(
                *(
                    subject,
                    f" {before}",
                    entity,
                    after,
                    " ; crm:P140i_was_attributed_by [ a crm:E13_Attribute_Assignment",
                ),
                *(f" ; crm:P177_assigned_property_of_type column:{_local(name)} ; crm:P141_assigned ", entity),
                *(' ; ev:origin "', own["origin"], '" ; ev:score ', own["score"]),
                _optional(" ; crm:P3_has_note ", _literal(own["evidence"])),
                " ] .\n",
            )
        )
