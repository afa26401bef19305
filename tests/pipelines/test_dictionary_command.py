import json

from pipelines.cli import app


def test_entries_go_to_standard_output_and_their_account_to_standard_error(tmp_path, capsys):
    path = tmp_path / "a.csv"
    path.write_text("题名,断代\n铜鼎,商\n铜鼎,商\n", "utf-8")
    app(["dictionary", str(path), "--lang", "zh", "--column", "relic=题名"], standalone_mode=False)
    printed = capsys.readouterr()
    assert [*map(json.loads, printed.out.splitlines())] == [{"text": "铜鼎", "type": "relic"}]
    assert "read: 题名 as relic" in printed.err and "ignored: 断代" in printed.err
