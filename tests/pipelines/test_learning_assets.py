"""Recipes with rounds, and with a stage for each domain, through the whole graph."""

# The UI's stale marks have no public interface.
import json
import time

from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from assets.files import file_changes
from ner_core import Tagger
from pipelines import build_definitions


def not_fresh(bench):
    graph = build_definitions(bench.folder).resolve_asset_graph()
    with bench.instance() as instance:
        status = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance)).get_status
        return {
            node.key.path[1] + (f"[{key}]" if key else "")
            for node in graph.asset_nodes
            for key in (node.partitions_def.get_partition_keys() if node.partitions_def else [None])
            if status(node.key, key).value != "FRESH"
        }


def night_with(bench, recipe, **settings):
    with bench.config() as config:
        settings["training"] = {"max_steps": 10, "checks": 1}
        config["tracks"]["relics"].update(recipe=recipe, settings=settings, pool={"refresh": 0})
    assert "base_model" in not_fresh(bench)
    assert {finding.level for finding in bench.night()} <= {"notice"}
    assert not_fresh(bench) == set()


def test_each_round_is_a_partition_that_can_be_asked_for_alone(bench):
    night_with(bench, "scrner", elmo={"max_steps": 2, "checks": 1, "size": 16}, self_training={"rounds": 2, "steps": 2})
    first, second = (bench.latest("self_training", key)["version"] for key in "12")
    assert first != second
    bench.materialize("self_training", partition="1")
    assert bench.latest("self_training", "1")["version"] == first and not_fresh(bench) == set()
    began = time.time()
    span = {"dagster/asset_partition_range_start": "1", "dagster/asset_partition_range_end": "2"}
    bench.materialize("self_training", tags=span)
    assert bench.made_since(began) == {"self_training[1]", "self_training[2]"} and not_fresh(bench) == set()
    assert [bench.latest("self_training", key)["version"] for key in "12"] == [first, second]


def test_a_snapshot_goes_stale_with_its_own_and_earlier_domains_only(bench, sites):
    night_with(bench, "deeplml")
    assert bench.latest("prefix_kb", "collection")["version"] != bench.latest("prefix_kb", "news")["version"]
    stale = set()

    for domain, snapshots in (("news", {"news"}), ("collection", {"collection", "news"})):
        sites.publish("chnmuseum", domain, "新入藏", "这件商代兽面纹铜鼎于1976年在河南安阳出土。")
        bench.materialize("pages", partition=domain)
        assert not_fresh(bench) - stale == {f"documents[{domain}]"}
        bench.materialize("documents", "sentences", "pool", partition=domain)
        stale = not_fresh(bench)
        assert {name for name in stale if "prefix_kb" in name} == {f"prefix_kb[{name}]" for name in snapshots}

    bench.relics.config.labels.train[0].touch()
    with bench.instance() as instance:
        for change in file_changes(bench.relics, instance):
            instance.report_runless_asset_event(change)
    assert not_fresh(bench) - stale == {"labels"}


def test_the_student_follows_its_first_teachers_rounds(bench):
    first = {"training": {"max_steps": 10, "checks": 1}, "self_training": {"rounds": 1, "steps": 2}}
    night_with(bench, "best", first_teacher=first, teacher={"name": "none"}, student={"max_steps": 10, "checks": 1})
    assert bench.latest("student")["sentences"] > 0 == bench.latest("student")["labelled_by/teacher"]
    assert bench.latest("candidate")["from"].startswith("student")


def drop_labels(bench, count):
    file = bench.relics.config.labels.train[0]
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[count:]))


def test_whatever_an_asset_trains_is_recorded_and_each_version_has_one_id(bench, evertag):
    drop_labels(bench, 1)
    began = time.time()
    bench.materialize("candidate")
    assert {"labels", "base_model", "candidate"} <= bench.made_since(began)
    listed = json.loads(evertag("models", "--json", "--project", bench.folder).splitlines()[0])
    card = Tagger.load(bench.registry.folder(listed["version"])).card
    in_ui = {name: bench.latest(name)["version"] for name in ("labels", "dictionary", "base_model")}
    assert listed["inputs"] == card["inputs"] == in_ui
    assert listed["version"] == card["version"] == bench.latest("candidate")["version"]


def test_one_job_brings_a_track_up_to_date_and_asks_no_site(bench, sites):
    before = bench.registry.champion
    (bench.folder / "own.jsonl").write_text(json.dumps({"text": "这件商代兽面纹铜鼎于1976年在河南安阳出土。"}))
    with bench.config() as config:
        track = config["tracks"]["relics"]
        track["sources"].append({"files": "own.jsonl"})
        track["settings"] = {"training": {"max_steps": 150, "checks": 1}}
    drop_labels(bench, 1)
    with bench.instance() as instance:
        build_definitions(bench.folder).resolve_job_def("relics_update").execute_in_process(instance=instance)
    assert sites.requests == [] and not_fresh(bench) == set()
    assert set(bench.entities().domain) == {"collection", "news", "own"}
    assert set(bench.entities().model_version) == {bench.registry.champion} != {before}
