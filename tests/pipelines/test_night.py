import json
import shutil
import signal
import time
from dataclasses import replace
from datetime import date, timedelta

import dagster as dg
import pandas as pd
import pytest

from ner_core import Tagger
from ner_core.corpus.languages import LANGUAGES
from ner_core.stages.ledger import Ledger
from pipelines import build_definitions, runs
from pipelines.runs import track_tag

NEW_TEXT = "这件商代兽面纹铜鼎于1976年在河南安阳出土，现藏于中国国家博物馆。"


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
    result = bench.update("entities[own]")
    rows = pd.read_parquet(bench.relics.paths.entities("own"), columns=["document_id", "start", "end", "label", "text"])
    assert len(expected) > 100
    assert sorted(rows.itertuples(index=False, name=None)) == sorted(expected)
    assert result.batches == [(sum(map(len, texts.values())), len(expected))]


def test_a_model_leads_to_its_inputs(demo):
    inputs = demo.latest("champion")["inputs"]
    assert (demo.relics.paths.labels / inputs["labels"] / "train.parquet").exists()
    assert (demo.relics.paths.dictionary / inputs["dictionary"]).is_dir()


def test_the_scheduled_night_works_on_one_new_page_and_trains_nothing(bench, sites):
    url, before = sites.publish("chnmuseum", "news", "新入藏", NEW_TEXT), bench.entities()
    began = time.time()
    with bench.instance() as instance:
        killed = dg.DagsterRun("night", tags=track_tag(bench.relics, "night"))
        instance.add_run(killed.with_status(dg.DagsterRunStatus.STARTED))
        assert build_definitions(bench.folder).resolve_job_def("evertag_night").execute_in_process(instance=instance)
        assert instance.get_run_by_id(killed.run_id).is_failure

    assert [path for path in sites.requests if "/t20" in path] == [url.removeprefix(sites.urls["chnmuseum"])]
    assert bench.latest("documents", "news")["cleaned"] == bench.latest("entities", "news")["documents_tagged"] == 1
    assert not bench.made_since(began) & {"entities[collection]", "pages[collection]", "base_model"}
    after = bench.entities()
    assert (after.url == url).any()
    assert after[after.url != url].reset_index(drop=True).equals(before)


def test_poisoned_labels_are_refused_until_someone_promotes_them(bench, evertag):
    champion, project = bench.registry.champion, ("--project", bench.folder)
    bench.poison_labels()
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
    (behind,) = [found for found in bench.night(domains=["news"], retag_limit=2) if "entities" in found.place]
    assert (behind.level, behind.message) == ("notice", "8 documents still carry an earlier model's tags.")
    assert bench.latest("entities", "news")["documents_tagged"] == 2
    assert set(bench.entities().model_version) == {champion, refused["version"]}
    assert len(bench.registry.models()) == 2  # rows still refer to the old one
    mixed = Ledger(bench.relics.paths).result(bench.project.plans["relics"].step("links")).checks["tagged_by_champion"]
    assert mixed == (False, "These domains still carry an earlier model's tags: collection, news.")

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
        track = config["tracks"]["relics"]
        track["sources"].insert(0, {"files": "gone.jsonl"})
    ledger, step = Ledger(bench.relics.paths), bench.project.plans["relics"].step("pages", "collection")
    receipt, long_ago = ledger.receipt(step), [date.today() - timedelta(days) for days in (32, 31, 30)]
    ledger.write(step, replace(receipt, result=receipt.result.model_copy(update={"growth_days": long_ago})))

    assert "error: relics/pages[gone]" in evertag("run", "--project", bench.folder, fails=True)
    assert bench.latest("entities", "news")["documents_tagged"] == 1
    (body,) = webhook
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
    assert bench.update("pool[news]").version == demo.latest("pool", "news")["version"]


def test_a_domain_that_is_left_out_still_loses_its_new_dev_sentences(bench):
    def pool():
        return set(pd.read_parquet(bench.latest("pool", "collection")["path"]).text)

    before = pool()
    with bench.relics.config.labels.dev[0].open("a", encoding="utf-8") as dev:
        dev.write(json.dumps({"text": min(before), "spans": []}) + "\n")
    bench.night(domains=["news"])
    assert before - pool() == {min(before)}


def test_two_nights_never_overlap(bench, sites, evertag):
    with bench.relics.lock("night"):
        assert "Another run is working" in evertag("run", "--project", bench.folder, fails=True)
    assert sites.requests == []


def test_a_night_is_one_named_run_that_logs_each_step_and_sums_up(demo):
    with demo.instance() as instance:
        (run,) = instance.get_runs()
        lines = [entry.user_message for entry in instance.all_logs(run.run_id) if not entry.dagster_event]
    assert (run.job_name, run.is_success) == ("evertag_night", True)
    for name, plan in demo.project.plans.items():
        assert {f"{name}/{step}" for step in plan.steps()} <= {line.partition(": ")[0] for line in lines}
    assert lines[-1].startswith("relics: 40 pages or rows (+40), ")
    assert f"Model {demo.registry.champion} was promoted" in lines[-1]


def test_an_unchanged_night_makes_nothing_and_a_new_instance_is_told_all(bench):
    bench.night()  # a copy's files have other times
    began = time.time()
    assert bench.night() == [] and bench.made_since(began) == set()
    shutil.rmtree(bench.project.dagster_home())
    assert bench.night() == []
    assert bench.made_since(began) == set(map(str, bench.project.plans["relics"].steps()))


def test_old_runs_of_nights_are_pruned_and_no_others(bench, monkeypatch):
    with bench.instance() as instance:
        old = dg.DagsterRun("night", tags=track_tag(bench.relics, "night"))
        instance.add_run(old)
        instance.report_run_failed(old)
        others = set(instance.get_run_ids()) - {old.run_id}
        runs.prune_runs(instance, [bench.relics])
        assert instance.has_run(old.run_id)

        monkeypatch.setattr(runs, "_KEPT", timedelta(seconds=-60))
        runs.prune_runs(instance, [bench.relics])
        assert set(instance.get_run_ids()) == others
        assert not list(bench.folder.rglob(f"{old.run_id}.db"))


def test_ctrl_c_leaves_a_cancelled_run_and_no_alert(bench, evertag, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("ner_core.stages.pages.crawl", lambda *arguments: signal.raise_signal(signal.SIGINT))
        assert "Aborted" in evertag("run", "--project", bench.folder, fails=True)
    with bench.instance() as instance:
        assert instance.get_runs(limit=1)[0].status == dg.DagsterRunStatus.CANCELED
    assert bench.night() == []
