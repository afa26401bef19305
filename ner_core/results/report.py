"""One HTML page for a track, which needs no other file and no network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from ner_core.corpus.domain_tables import DomainTables
from ner_core.store.registry import Registration

_VERSIONS_KEPT = 30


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


def version_rows(history: Sequence[Registration]) -> list[dict[str, Any]]:
    """Oldest first."""
    return [
        {
            "version": model.version,
            "registered": model.registered,
            "standing": "promoted" if model.promoted else "refused" if model.refusal else "candidate",
            **{name: (model.scores or {}).get(name) for name in ("f1", "dev")},
        }
        for model in reversed(history[:_VERSIONS_KEPT])
    ]


def domain_row(domain: str, tables: DomainTables, crawl: Crawl) -> dict[str, Any]:
    index = tables.documents.read(["characters", "published"])
    return {
        "name": domain,
        "documents": len(index),
        "empty": len(index.filter(pc.field("characters") == 0)),
        "newest": pc.max(index["published"]).as_py(),
        "crawl": crawl,
    }


def render(**content: Any) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader(Path(__file__).parent / "templates")
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "sort_keys": True}
    jinja.filters |= {"points": lambda share: f"{100 * share:.1f}", "commas": lambda count: f"{count:,}"}
    return jinja.get_template("report.html").render(content)
