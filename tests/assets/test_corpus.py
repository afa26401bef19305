from itertools import pairwise
from pathlib import Path

import dagster as dg
import pytest

from assets.files import file_changes
from assets.metadata import metadata_of_result
from ner_core.learn.job import Inputs
from ner_core.stages.learning import LearningResult
from ner_core.stages.result import Result
from ner_core.store.versions import Versions

LTP_PYTHON = Path(__file__).parents[2] / ".venv-ltp" / "bin" / "python"
RELIC = "错金银鸟篆文青铜壶"


@pytest.mark.skipif(not LTP_PYTHON.exists(), reason="pyltp is not installed: run `make ltp`")
def test_the_pool_is_segmented_by_pyltp_with_the_dictionary(make_graph, shared_data, tmp_path):
    (tmp_path / "relic.txt").write_text(f"{RELIC}\n", "utf-8")
    ltp = {"ltp_model": shared_data / "ltp" / "cws.model", "ltp_python": LTP_PYTHON}
    dictionary = {"file": tmp_path / "relic.txt", "type": "relic"}

    def words_with(**config):
        graph = make_graph(
            {"hall": f"这件{RELIC}在1968年出土，现在是中国国家博物馆的重要藏品。"}, recipe="scrner", **config
        )
        graph.materialize("dictionary", "labels", "pages", "documents", "sentences", "pool", partition_key="hall")
        pool, entries = (
            Versions(folder).current() for folder in (graph.track.paths.pool("hall"), graph.track.paths.dictionary)
        )
        inputs = Inputs("zh", pool / "pool.parquet", dictionary=entries if "dictionaries" in config else None)
        (record,) = inputs.gold
        return [record.text[start:end] for start, end in pairwise([0, *record.words.ends])]

    words = words_with(segmenter=ltp, dictionaries=dictionary)
    assert {RELIC, "，", "的"} <= set(words)
    assert RELIC not in words_with(segmenter=ltp)
    assert words != words_with(dictionaries=dictionary)  # rjieba's


def test_a_bad_label_file_fails_its_asset_by_file_and_line(make_graph, tmp_path):
    (tmp_path / "train.jsonl").write_text('{"text": "鼎", "spans": [{"start": 0, "end": 9, "label": "X"}]}', "utf-8")
    graph = make_graph({"hall": "鼎"}, labels={"train": tmp_path / "train.jsonl"})
    with pytest.raises(dg.Failure, match=r"train\.jsonl, line 1"):
        graph.materialize("labels")


def test_only_a_change_to_the_files_is_reported(make_graph, tmp_path):
    (tmp_path / "labels").mkdir()
    graph = make_graph({"hall": "鼎"}, labels={"train": tmp_path / "labels"})
    for change in file_changes(graph.track, graph.instance):
        graph.instance.report_runless_asset_event(change)
    assert file_changes(graph.track, graph.instance) == []
    (tmp_path / "labels" / "more.jsonl").touch()
    assert [change.asset_key.path[1] for change in file_changes(graph.track, graph.instance)] == ["label_files"]


def test_crawled_text_stays_text_in_a_preview():
    shown = metadata_of_result(Result(version="", summary="", preview=[{"text": "![a](b)|\n<i>"}]))["preview"].value
    assert shown.splitlines()[2] == r"| \!\[a\]\(b\)\| \<i\> |"


def test_a_plot_travels_inside_its_metadata(tmp_path):
    (tmp_path / "curve.png").write_bytes(b"PNG")
    shown = metadata_of_result(LearningResult(version="", summary="", path=tmp_path))
    assert shown["plot/curve"] == dg.MetadataValue.md("![curve](data:image/png;base64,UE5H)\n")
