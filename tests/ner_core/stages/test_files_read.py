import pandas as pd
import pytest

from ner_core.errors import EvertagError
from ner_core.stages.all_stages import plan_of
from ner_core.stages.audit import audit
from ner_core.stages.findings import findings_of


def test_a_bad_row_is_a_finding_and_check_names_it_however_far_down(make_track, build, tmp_path):
    rows = [f"{number},第{number}号<b>铜鼎</b>。" for number in range(1200)]
    (tmp_path / "texts.csv").write_text("\n".join(["id,text", *rows, "x,青玉质,光素"]), "utf-8")
    track = make_track(sources={"files": tmp_path / "texts.csv"})
    result = build(track, "sentences")["documents[texts]"]
    assert (result.documents, result.bad_rows, result.with_remains) == (1200, 1, 1200)

    [finding] = findings_of(track, [plan_of(track).step("documents", "texts")])
    assert finding.level == "alert" and "line 1202" in finding.message
    assert any(level == "warning" and "line 1202" in message for level, message in audit(track))

    stored = pd.read_parquet(track.paths.documents("texts")).set_index("document_id").text
    for row in pd.read_parquet(track.paths.sentences("texts")).itertuples():
        assert stored[row.document_id][row.start :] == row.text == f"第{row.document_id}号铜鼎。"


def test_columns_and_encoding_reach_every_reader(make_track, build, tmp_path):
    files = {"a.csv": "題名,斷代\n銅鼎,商\n", "a.conll": "銅 B-CRN\n鼎 I-CRN\n", "a.txt": "銅鼎出土。\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content, "big5")
    track = make_track(
        sources={"files": tmp_path / "a.txt", "encoding": "big5"},
        labels={"train": tmp_path / "a.conll", "encoding": "big5"},
        dictionaries=[{"file": tmp_path / "a.csv", "encoding": "big5", "columns": {"relic": "題名"}}],
    )
    understood = []
    assert not [problem for problem in audit(track, understood.append) if problem.level == "error"]
    results = [build(track, stage)[step] for stage, step in [("labels",) * 2, ("dictionary",) * 2]]
    results.append(build(track, "documents")["documents[a]"])
    assert [result.files_read for result in results] == [[description] for description in understood]
    assert "CRN mentions: 1 (銅鼎)" in understood[0] and "documents: 1 (銅鼎出土。)" in understood[2]
    assert "ignored: 斷代\n  relic entries: 1 (銅鼎)" in understood[1]

    with pytest.raises(EvertagError, match="no encoding 'big6'"):
        make_track(labels={"encoding": "big6"})
