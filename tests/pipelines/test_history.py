import shutil
import time
from datetime import timedelta

import dagster as dg

from pipelines import history
from pipelines.steps import TRACK_TAG


def made_by_night(bench):
    """The domains whose documents one more night materialises."""
    wanted = dg.AssetRecordsFilter(dg.AssetKey(["relics", "documents"]), after_timestamp=time.time())
    assert not [found for found in bench.night() if found.level == "error"]
    with bench.instance() as instance:
        return {record.partition_key for record in instance.fetch_materializations(wanted, limit=10).records}


def test_a_night_skips_a_domain_until_its_pages_files_or_settings_change(bench, sites):
    assert made_by_night(bench) == {"collection", "news"}  # the project is a copy, in a new place
    assert made_by_night(bench) == set()
    sites.publish("chnmuseum", "news", "新入藏", "这件商代兽面纹铜鼎于1976年在河南安阳出土。")
    shutil.rmtree(bench.relics.paths.sentences("collection"))
    assert made_by_night(bench) == {"collection", "news"}
    with bench.config() as config:
        config["tracks"]["relics"]["pool"] = {"size": 5}
    assert made_by_night(bench) == {"collection", "news"}
    assert bench.latest("pool", "news")["sentences"] == 5


def test_old_runs_of_nights_are_pruned_and_no_others(bench, monkeypatch):
    with bench.instance() as instance:
        old = dg.DagsterRun("night", tags={TRACK_TAG: str(bench.relics.paths.root)})
        instance.add_run(old)
        instance.report_run_failed(old)
        others = set(instance.get_run_ids()) - {old.run_id}
        history.prune_runs(instance, bench.relics)
        assert instance.has_run(old.run_id)

        monkeypatch.setattr(history, "_KEPT", timedelta(seconds=-60))
        history.prune_runs(instance, bench.relics)
        assert set(instance.get_run_ids()) == others
        assert not list(bench.folder.rglob(f"{old.run_id}.db"))
