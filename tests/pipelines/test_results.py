"""The tables and report, on copies of the demo."""

import json
import shutil

import pandas as pd
import pytest
from lxml import html

from ner_core.results.report.page import Crawl, Growth
from ner_core.stages import report


def counts(bench):
    bench.update("links", "proposals", "tables")
    table = pd.read_parquet(bench.relics.paths.result_table("counts"))
    return table.groupby(["label", "name"]).mentions.sum().to_dict()


def test_the_list_of_names_changes_the_tables_and_not_the_model(bench):
    with bench.config() as config:
        del config["tracks"]["relics"]["links"]
    before, entities = counts(bench), bench.entities()
    assert before == entities.groupby(["label", "text"]).size().to_dict()
    first, second, third = [name for label, name in before if label == "CRD"][:3]
    longer = next(name for label, name in before if label == "MC" and "博物馆" in name)
    rows = [f"{first},CRD,,{second}", f"{third},,never,", "出土,VERB,always,", "博物馆,VERB,always,"]
    (bench.folder / "names.csv").write_text("\n".join(["text,label,rule,name", *rows]), "utf-8")
    with bench.config() as config:
        config["tracks"]["relics"]["names"] = "names.csv"

    after = counts(bench)
    assert after["CRD", second] == before["CRD", first] + before["CRD", second]
    assert not {("CRD", first), ("CRD", third)} & set(after)
    assert after["MC", longer] == before["MC", longer] and after["VERB", "出土"] > 0
    documents = pd.read_parquet(bench.relics.paths.documents("collection")).set_index("document_id")
    for (id, part), mentions in pd.read_parquet(bench.relics.paths.mentions("collection")).groupby(
        ["document_id", "part"]
    ):
        assert [documents.loc[id, part][row.start : row.end] for row in mentions.itertuples()] == list(mentions.text)
        assert (mentions.start.values[1:] >= mentions.end.values[:-1]).all()
    assert bench.entities().equals(entities)

    (bench.folder / "names.csv").write_text("text,label,rule,name\n")
    assert counts(bench) == before


def test_the_report_shows_what_the_runs_found(demo):
    page = html.parse(demo.relics.paths.report).getroot()
    figures = page.find_class("figures")[0].text_content()
    assert f"{len(demo.entities()):,} mentions" in figures
    assert f"{100 * demo.latest('champion')['dev_f1']:.1f} dev F1" in figures
    assert not page.find_class("warning")[1:]  # but for the one in <noscript>
    assert page.find_class("pair") and not page.xpath("//*[@src] | //link")


MARKUP = "</script><img src=x onerror=document.body.remove()>"


@pytest.fixture
def marked_up(bench, monkeypatch):
    """The report of a track whose text, address and list of names hold markup."""
    monkeypatch.setattr("ner_core.formats.documents.without_remains", str)  # a crawled page may quote any markup
    row = {"id": "<b>1", "url": "javascript:document.body.remove()", "text": f"𠮷{MARKUP}藏于<i>故宫。"}
    (bench.folder / "odd.jsonl").write_text(json.dumps(row))
    (bench.folder / "names.csv").write_text("text,label,rule\n<i>故宫,MC,always", "utf-8")
    with bench.config() as config:
        config["tracks"]["relics"] |= {"sources": [{"files": "odd.jsonl"}], "names": "names.csv", "objects": None}
    monkeypatch.setattr(report, "_crawl", lambda track, domain: Crawl(faults=[MARKUP]))
    monkeypatch.setattr(report, "_growth", lambda work: Growth([0.5, 0.625], {"odd": {"prefixes": 1234, "names": 5}}))
    bench.update("entities[odd]", "links", "proposals", "tables", "report_content", "report")
    return bench.relics.paths.report


def test_crawled_markup_stays_text(marked_up):
    page = html.parse(marked_up).getroot()
    assert not page.xpath("//img | //i")
    assert MARKUP in page.get_element_by_id("crawl").text_content()
    assert {"62.5", "1,234"} <= {text.strip() for text in page.get_element_by_id("model").itertext()}
    assert [folder.name for folder in marked_up.parent.glob("mentions/*")] == ["odd"]


def test_a_track_with_nothing_to_learn_from_gets_sentences_to_label(bench):
    shutil.rmtree(bench.folder / "data")
    with bench.config() as config:
        for key in ("labels", "dictionaries", "objects"):
            del config["tracks"]["relics"][key]
    assert not [finding for finding in bench.night() if finding.level == "error"]
    assert bench.registry.champion is None
    assert any(file.stat().st_size > 1000 for file in bench.relics.paths.review.rglob("*.json"))
