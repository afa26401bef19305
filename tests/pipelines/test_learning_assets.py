"""Recipes with rounds, and with a stage for each domain, through the whole graph."""

# The UI's stale marks have no public interface.
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from assets.inputs import file_changes
from pipelines import build_definitions
from pipelines.instance import open_runner
from pipelines.steps import Step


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


def materialize(bench, assets, *partitions):
    with open_runner(bench.project) as runner:
        (result,) = runner.run([Step(bench.relics, assets, partitions)])
    assert result.made == set(assets), result.findings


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
    materialize(bench, ["self_training"], "1")
    assert bench.latest("self_training", "1")["version"] == first and not_fresh(bench) == set()
    bench.night(domains=["news"])
    assert not bench.latest("self_training", "2")["reused"]  # that night did not even run it


def test_a_snapshot_goes_stale_with_its_own_and_earlier_domains_only(bench, sites):
    night_with(bench, "deeplml")
    assert bench.latest("prefix_kb", "collection")["version"] != bench.latest("prefix_kb", "news")["version"]
    stale = set()

    for domain, snapshots in (("news", {"news"}), ("collection", {"collection", "news"})):
        sites.publish("chnmuseum", domain, "新入藏", "这件商代兽面纹铜鼎于1976年在河南安阳出土。")
        materialize(bench, ["pages"], domain)
        assert not_fresh(bench) - stale == {f"documents[{domain}]"}
        materialize(bench, ["documents", "sentences", "pool"], domain)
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
    assert bench.latest("student")["labelled_by/self_training"] > 0
    assert bench.latest("candidate")["from"].startswith("student")
