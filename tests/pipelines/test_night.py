import json
import shutil
from dataclasses import replace
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import dagster as dg
import pandas as pd
import pytest

from ner_core import Tagger
from ner_core.corpus.languages import LANGUAGES
from ner_core.stages.documents import update_documents
from ner_core.stages.entities import update_entities
from ner_core.stages.sentences import update_sentences
from ner_core.stages.track import BusyError
from pipelines import build_definitions
from pipelines.steps import HOLDER_TAG

NEW_TEXT = "这件商代兽面纹铜鼎于1976年在河南安阳出土，现藏于中国国家博物馆。"


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = []
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def poison_labels(bench):
    """Every mention gets another type's label."""
    file = bench.relics.config.labels.train[0]
    file.write_text(file.read_text("utf-8").replace("CRN", "?").replace("UL", "CRN").replace('"?"', '"UL"'), "utf-8")


@pytest.mark.parametrize("name", ["relics", "news"])
def test_every_mention_leads_to_its_document_and_model(demo, name):
    track = demo.project.tracks[name]
    assert set(pd.read_parquet(track.paths.all_entities).domain) == set(track.domains)
    for domain in track.domains:
        documents = pd.read_parquet(track.paths.documents(domain)).set_index("document_id")
        for row in pd.read_parquet(track.paths.entities(domain)).itertuples():
            document = documents.loc[row.document_id]
            assert document[row.part][row.start : row.end] == row.text
            assert (row.url, row.published) == (document.url, document.published)
            assert row.url.startswith("http://127.0.0.1:") and 0 <= row.score <= 1
            assert row.model_version == track.paths.champion.resolve().name


def test_entities_holds_what_the_tagger_finds_however_its_files_are_cut_up(bench, monkeypatch):
    texts = {f"page {n}": NEW_TEXT * (n % 7) + "展厅。" * (n % 3) + "……" for n in range(60)}
    (bench.folder / "own.jsonl").write_text("\n".join(json.dumps({"id": id, "text": texts[id]}) for id in texts))
    with bench.config() as config:
        config["tracks"]["relics"] |= {"sources": [{"files": "own.jsonl"}], "objects": None}
    tagged = Tagger.load(bench.relics.paths.champion).tag(texts.values())
    expected = [(id, *span[:4]) for id, record in zip(texts, tagged, strict=True) for span in record.spans]
    monkeypatch.setitem(LANGUAGES, "zh", replace(LANGUAGES["zh"], chunk_characters=100))
    for stage in (update_documents, update_sentences, update_entities):
        stage(bench.relics, "own")
    rows = pd.read_parquet(bench.relics.paths.entities("own"), columns=["document_id", "start", "end", "label", "text"])
    assert len(expected) > 100
    assert sorted(rows.itertuples(index=False, name=None)) == sorted(expected)
    assert bench.relics.recall("entities", "own")["batches"] == [[sum(map(len, texts.values())), len(expected)]]


def test_a_model_leads_to_its_inputs(demo):
    inputs = demo.latest("champion")["inputs"]
    assert (demo.relics.paths.labels / inputs["labels"] / "train.parquet").exists()
    assert (demo.relics.paths.dictionary / inputs["dictionary"]).is_dir()


def test_the_scheduled_night_works_on_one_new_page_and_trains_nothing(bench, sites):
    url, before = sites.publish("chnmuseum", "news", "新入藏", NEW_TEXT), bench.entities()
    with bench.instance() as instance:
        killed = dg.DagsterRun("night", tags={HOLDER_TAG: str(bench.relics.paths.root)})
        instance.add_run(killed.with_status(dg.DagsterRunStatus.STARTED))
        assert build_definitions(bench.folder).resolve_job_def("evertag_night").execute_in_process(instance=instance)
        assert instance.get_run_by_id(killed.run_id).is_failure

    assert [path for path in sites.requests if "/t20" in path] == [url.removeprefix(sites.urls["chnmuseum"])]
    assert bench.latest("documents", "news")["cleaned"] == bench.latest("entities", "news")["documents_tagged"] == 1
    assert bench.latest("sentences", "news")["sentences_segmented"] == 2
    assert bench.latest("entities", "collection")["documents_tagged"] == 0
    assert bench.latest("candidate")["reused"]
    after = bench.entities()
    assert (after.url == url).any()
    assert after[after.url != url].reset_index(drop=True).equals(before)


def test_poisoned_labels_are_refused_until_someone_promotes_them(bench, evertag):
    champion, project = bench.registry.champion, ("--project", bench.folder)
    poison_labels(bench)
    ((level, _, place, message),) = bench.night(domains=["news"])
    assert (level, place) == ("notice", "relics/candidate") and message.startswith("Refused")
    assert bench.registry.champion == champion
    refused, kept = map(json.loads, evertag("models", "--json", *project).splitlines())
    assert (refused["standing"], kept["standing"]) == ("refused", "champion")
    assert refused["scores"]["f1"] < kept["scores"]["f1"]
    explained = evertag("compare", "champion", refused["version"][:8], *project)
    assert refused["inputs"]["labels"] in explained and "type CRN" in explained
    assert kept["inputs"]["dictionary"] not in explained

    evertag("promote", refused["version"], *project)
    with bench.config() as config:
        config["tracks"]["relics"]["keep_models"] = 1
    assert "tagged" not in str(bench.night(domains=["news"], retag_limit=2))
    assert bench.latest("entities", "news")["documents_tagged"] == 2
    assert set(bench.entities().model_version) == {champion, refused["version"]}
    assert len(bench.registry.models()) == 2  # rows still refer to the old one

    evertag("promote", champion, *project)
    evertag("promote", "--release", *project)
    assert (bench.registry.champion, bench.registry.pinned) == (champion, None)


def test_a_better_model_takes_over_and_the_old_one_is_pruned(bench):
    old = bench.registry.champion
    with bench.config() as config:
        track = config["tracks"]["relics"]
        track["keep_models"] = 1
        # The dev set moves to other types, on which the champion now scores nothing.
        for split in ("train", "dev"):
            file = bench.folder / track["labels"][split]
            file.write_text(file.read_text("utf-8").replace('"label": "', '"label": "NEW_'), "utf-8")
    assert bench.night() == []
    assert [model.version for model in bench.registry.models()] == [bench.registry.champion] != [old]
    assert set(bench.entities().model_version) == {bench.registry.champion}
    assert len(list(bench.relics.paths.labels.glob("*/train.parquet"))) == 2


def test_a_failed_domain_holds_up_no_other_and_calls_the_webhook(bench, sites, webhook, evertag):
    sites.publish("chnmuseum", "news", "新入藏", NEW_TEXT)
    with bench.config() as config:
        config["night"] = {"webhook": f"http://127.0.0.1:{webhook.server_port}/hook"}
        track = config["tracks"]["relics"]
        track["sources"].insert(0, {"files": "gone.jsonl"})
    long_ago = [str(date.today() - timedelta(days)) for days in (32, 31, 30)]
    bench.relics.remember("pages", "collection", growth_days=long_ago)

    assert "error: relics/pages[gone]" in evertag("run", "--project", bench.folder, fails=True)
    assert bench.latest("entities", "news")["documents_tagged"] == 1
    (body,) = webhook.bodies
    found = [(finding["level"], finding["place"]) for finding in body["findings"]]
    assert found == [("error", "relics/pages[gone]"), ("alert", "relics/pages[collection]")]
    with bench.instance() as instance:
        key = dg.AssetCheckKey(dg.AssetKey(["relics", "housekeeping"]), "night_succeeded")
        assert not instance.get_latest_asset_check_evaluation_record(key).evaluation.passed


def test_a_layout_that_empties_pages_fails_a_check_and_is_mended_offline(bench, sites):
    before = bench.entities()
    with bench.config() as config:
        config["tracks"]["relics"]["sources"][0]["overrides"]["text"] = ".no-such-class"
    assert ("error", "relics/documents[news]") in [(f.level, f.place) for f in bench.night(domains=["news"])]
    with bench.config() as config:
        del config["tracks"]["relics"]["sources"][0]["overrides"]["text"]
    assert not [found for found in bench.night(domains=["news"]) if found.level == "error"]
    assert bench.entities().equals(before)
    assert not [path for path in sites.requests if "/t20" in path]


def test_a_backfilled_domain_equals_a_build_from_nothing(bench, demo, evertag):
    paths = bench.relics.paths
    for table in (paths.pages, paths.documents, paths.sentences, paths.pool, paths.entities):
        shutil.rmtree(table("news"))
    evertag("run", "--project", bench.folder, "--domains", "news")
    for table in ("documents", "sentences", "entities"):  # the two servers' ports differ, and so the addresses
        found, built = (pd.read_parquet(getattr(its, table)("news")) for its in (paths, demo.relics.paths))
        assert found.filter(regex="^(?!url|digest)").equals(built.filter(regex="^(?!url|digest)"))
    assert bench.latest("pool", "news")["path"].endswith("/".join(demo.latest("pool", "news")["path"].split("/")[-2:]))


def test_a_domain_that_is_left_out_still_loses_its_new_dev_sentences(bench):
    def pool():
        return set(pd.read_parquet(bench.latest("pool", "collection")["path"]).text)

    before = pool()
    with bench.relics.config.labels.dev[0].open("a", encoding="utf-8") as dev:
        dev.write(json.dumps({"text": min(before), "spans": []}) + "\n")
    bench.night(domains=["news"])
    assert before - pool() == {min(before)}


def test_two_nights_never_overlap(bench, sites):
    with bench.relics.lock("night"), pytest.raises(BusyError):
        bench.night()
    assert sites.requests == []
