"""The review queue, tables and report, on copies of the demo."""

import json
import shutil

import pandas as pd
import pytest
from lxml import etree, html

from ner_core.results.report.page import Crawl, Growth
from ner_core.stages import report


def queued(bench):
    bench.update("labels", "review_queue[collection]")
    return json.loads((bench.relics.paths.review_queue("collection") / "label-studio.json").read_bytes())


def texts(tasks, split):
    return [task["data"]["text"] for task in tasks if task["data"]["evertag_split"] == split]


def export(file, tasks, **annotation):
    for task in tasks:
        first = {"value": {"start": 0, "end": 1, "labels": ["CRN"]}}
        task["annotations"] = [{"result": [first], "updated_at": "2026-03-01T08:00:00Z", **annotation}]
    file.write_text(json.dumps(tasks))


def test_a_track_with_nothing_gets_a_dev_sample_and_no_sentence_is_asked_for_twice(bench):
    (bench.folder / "labels").mkdir()
    bench.relics.paths.champion.unlink()
    for folder in (bench.relics.paths.models, bench.relics.paths.ledger):
        shutil.rmtree(folder)
    with bench.config() as config:
        config["tracks"]["relics"] |= {"labels": {"train": "labels", "types": ["CRN", 'A&"B']}}
        config["tracks"]["relics"] |= {"review": {"size": 4, "dev_size": 6}}
    first = queued(bench)
    assert [task["data"]["evertag_split"] for task in first] == ["dev"] * 3 + ["train"] * 4
    offered = etree.parse(bench.relics.paths.review_queue("collection") / "label-studio.xml").xpath("//Label/@value")
    assert offered == ["CRN", 'A&"B']

    export(bench.folder / "labels/done.json", first[1:6])
    export(bench.folder / "labels/skipped.json", [first[0], first[6]], was_cancelled=True)
    labels = bench.update("labels")
    assert (labels.dev, labels.train, labels.skipped) == (2, 3, 2)
    second = queued(bench)
    assert (len(texts(second, "dev")), len(texts(second, "train"))) == (1, 4)
    assert not {task["data"]["text"] for task in first} & {task["data"]["text"] for task in second}


def test_a_track_with_its_own_dev_set_gets_only_the_champions_guesses(demo):
    folder = demo.relics.paths.review_queue("collection")
    tasks = json.loads((folder / "label-studio.json").read_bytes())
    rows = [json.loads(line) for line in (folder / "doccano.jsonl").read_bytes().splitlines()]
    assert [row["text"] for row in rows] == texts(tasks, "train") and not texts(tasks, "dev")
    assert 0 < sum(len(row["text"]) < 10 for row in rows) <= 20 < len(rows)
    assert {task["predictions"][0]["model_version"] for task in tasks} == {demo.registry.champion}
    quoted = [result["value"]["text"] for task in tasks for result in task["predictions"][0]["result"]]
    assert quoted and quoted == [row["text"][start:end] for row in rows for start, end, _ in row["label"]]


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
