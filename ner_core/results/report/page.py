"""What the page says of the track, its model and its crawl, and the page itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.domain_tables import DomainTables
from ner_core.results.counts import APART_COLUMNS
from ner_core.store.registry import Registration

_VERSIONS_KEPT = 30
_MEANINGS = {
    "CRN": "Names of relics",
    "CRD": "Dynasties and periods",
    "UL": "Places where things were unearthed",
    "MC": "Museums",
    "PER": "People",
    "ORG": "Organisations",
    "LOC": "Places",
    "MISC": "Other names",
}


@dataclass(frozen=True)
class Crawl:
    """A domain's last crawl."""

    day: str = ""
    fetched: int | None = None
    faults: Sequence[str] = ()  # failed checks
    problems: Sequence[str] = ()  # with single pages


@dataclass(frozen=True)
class Growth:
    """How the recipe's rounds or domains went."""

    f1_by_round: Sequence[float] = ()
    knowledge: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # prefixes and names after each domain


def version_rows(history: Sequence[Registration], champion: str | None, dev_f1: float | None) -> list[dict[str, Any]]:
    """Oldest first. The champion has the score that the page gives it, on the present dev set."""
    rows: list[dict[str, Any]] = [
        {
            "version": model.version,
            "registered": model.registered,
            "standing": "promoted" if model.promoted else "refused" if model.refusal else "candidate",
            **{name: (model.scores or {}).get(name) for name in ("f1", "dev")},
        }
        for model in reversed(history[:_VERSIONS_KEPT])
    ]
    for row in rows:
        if row["version"] == champion:
            is_current = dev_f1 is None or (row["f1"] is not None and abs(row["f1"] - dev_f1) < 5e-4)
            row |= {"standing": "in use"} | ({} if is_current else {"f1": dev_f1, "dev": "present"})
    return rows


def type_meanings(labels: Iterable[str], own: Mapping[str, str]) -> dict[str, str]:
    return {label: own.get(label, _MEANINGS.get(label, "")) for label in sorted({*labels})}


def outline(totals: pa.Table) -> dict[str, list[Any]]:
    """The entities that the blocks do not describe in full: those with others below them, and those with years."""
    is_parent = pc.is_in(totals["node"], pc.unique(totals["parent"]))
    rows = totals.filter(pc.or_(is_parent, pc.is_valid(totals["first_year"])))
    return rows.select(["node", "name", "label", "path", "parent", "first_year", "last_year"]).to_pydict()


def domain_figures(domain: str, tables: DomainTables, counts: pa.Table) -> dict[str, Any]:
    index, own = tables.documents.read(["characters", "published"]), counts.filter(pc.field("domain") == domain)
    return {
        "documents": len(index),
        "empty": len(index.filter(pc.field("characters") == 0)),
        "newest": pc.max(index["published"]).as_py(),
        "mentions": sum(pc.sum(own[name]).as_py() or 0 for name in ("mentions", *APART_COLUMNS)),
    }


def render(**content: Any) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader(Path(__file__).parent / "templates")
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "sort_keys": True}
    jinja.filters |= {"points": lambda share: f"{100 * share:.1f}", "commas": lambda count: f"{count:,}"}
    return jinja.get_template("report.html").render(content)
