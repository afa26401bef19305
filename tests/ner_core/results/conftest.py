import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from ner_core.corpus.domain_tables import ENTITIES
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.engine import Engine
from ner_core.stages.entities import EntitiesResult
from ner_core.stages.plan import Plan
from ner_core.stages.stage import Work, stage
from ner_core.stages.track import Track
from ner_core.store import shards
from ner_core.store.paths import TrackPaths

MARK = re.compile(r"\[(\w+) ([^\]]+)\]")
STAGES = [
    "pages",
    "documents",
    "sentences",
    "entities",
    "links",
    "proposals",
    "tables",
    "graph",
    "report_content",
    "report",
]
RELICS = {
    "language": "zh",
    "links": {"CRD": "periods", "UL": "places"},
    "objects": {"columns": {"name": "CRN", "dynasty": "CRD", "find_spot": "UL", "museum": "MC"}},
}
NEWS = {"language": "vi", "links": {"PER": "people", "ORG": "organisations"}}


def mentions_in(page, domain):
    for part in ("title", "text"):
        for mark in MARK.finditer(page.get(part, "")):
            start = len(MARK.sub(r"\2", page[part][: mark.start()]))
            span = {"start": start, "end": start + len(mark[2]), "text": mark[2], "label": mark[1], "score": 0.9}
            day = pd.Timestamp(page["published"]).date() if "published" in page else None
            yield span | {"document_id": page["id"], "published": day, "domain": domain, "part": part}


@dataclass
class Corpus:
    """A track whose pages say themselves where their mentions are, as in `[CRD 清代]`, so that it needs no model."""

    folder: Path
    settings: dict
    pages: dict = field(default_factory=dict)  # by domain, then id

    def add(self, id, text, title="", domain="main", **more):
        self.pages.setdefault(domain, {})[id] = {"id": id, "title": title, "text": text, **more}

    def file(self, name, *lines):
        (self.folder / name).write_text("\n".join(lines), "utf-8")
        return name

    @property
    def paths(self):
        return TrackPaths(self.folder / "data", "test")

    def run(self, last="tables", tagged=True):
        """Returns each stage's result."""
        sources = []
        for domain, pages in self.pages.items():
            rows = [{key: MARK.sub(r"\2", value) for key, value in page.items()} for page in pages.values()]
            fields = {key: key for row in rows for key in row.keys() - {"id", "title", "text", "published", "url"}}
            file = self.file(f"{domain}.jsonl", *map(json.dumps, rows))
            sources.append({"files": file, "columns": {"fields": fields}})
        config = {"recipe": "fast", "sources": sources, **self.settings}
        track = Track(TrackConfig.model_validate(config, context={"root": self.folder}), self.paths)

        @stage("tag", code=1, needs=["sentences"], partitions="domain", in_place=True)
        def entities(work: Work) -> EntitiesResult:
            def rows(ids):
                found = [row for id in ids for row in mentions_in(self.pages[work.domain][id], work.domain)]
                return pa.Table.from_pylist(found, ENTITIES)

            tables = track.tables(work.domain)
            tables.entities.follow(tables.sentences, "", lambda groups: map(rows, groups), work.progress)
            counts = {"mentions": 0, "documents_tagged": 0, "documents_to_retag": 0}
            return EntitiesResult(
                version=tables.entities.version(), summary="", types={}, model_version="", batches=[], **counts
            )

        stages = plan_of(track).by_name | {"entities": entities}
        names = [name for name in STAGES[: STAGES.index(last) + 1] if tagged or name != "entities"]
        engine = Engine(Plan(track, [stages[name] for name in names]))
        return {step.stage.name: engine.update(step) for step in engine.plan.steps()}

    def table(self, name):
        return pd.read_parquet(self.paths.results / ("mentions" if name == "mentions" else f"{name}.parquet"))

    def objects(self):
        self.run()
        return self.table("objects").astype(object).fillna("").set_index("document_id")


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARDS", 3)  # a few pages then share a file, and a run is quick
    monkeypatch.setattr(shards, "FEW_DOCUMENTS", 4)

    def make(kind="relics", **settings):
        (folder := tmp_path / str(len(list(tmp_path.iterdir())))).mkdir()
        return Corpus(folder, {"relics": RELICS, "news": NEWS}[kind] | settings)

    return make


@pytest.fixture
def finds(corpus):
    """Three objects from Henan, one of which names only its site, and two from elsewhere."""
    made = corpus()
    made.add(
        "ding",
        "[CRD 商代晚期]。1976年[UL 河南省安阳市妇好墓]出土。现藏[MC 洹北博物馆]。",
        "[CRN 铜鼎]",
        published="2026-03-02",
    )
    made.add("tiger", "[CRD 商]。此器出土于[UL 妇好墓]。", "[CRN 玉虎]", published="2026-03-08")
    made.add("mirror", "[CRD 唐代]。1984年[UL 河南洛阳]出土。", "[CRN 铜镜]", published="2026-03-09")
    made.add(
        "horse", "[CRD 唐]。[UL 陕西西安]出土。[UL 河南巩义]也出土过类似的马。", "[CRN 陶马]", published="2026-04-01"
    )
    made.add('a "b".c/1', "[CRD 清乾隆]。[MC 洹北博物馆]另有一件\\。", '[CRN "粉彩",瓶]')
    return made
