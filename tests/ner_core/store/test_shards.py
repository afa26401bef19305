import tempfile
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core.store.shards import ID, Changes, ShardedTable, Stamp, outdated

SCHEMA = pa.schema({ID: pa.string(), "letter": pa.string()})


def bring_up_to(table, texts, fail_after=None):
    """A row for each letter of each text. Returns the ids that were worked on."""
    asked = []

    def rows(ids):
        if fail_after is not None and len(asked) >= fail_after:
            raise KeyboardInterrupt
        asked.extend(ids)
        return pa.Table.from_pylist([{ID: id, "letter": letter} for id in ids for letter in texts[id]], SCHEMA)

    found, wanted = table.stamps(), {id: Stamp(text, "tool") for id, text in texts.items()}
    table.update(
        Changes(outdated(found, wanted), found.keys() - wanted.keys()), lambda groups: map(rows, groups), print
    )
    return asked


def files_of(table):
    return {file.name: file.read_bytes() for file in table.folder.glob("*")}


@settings(max_examples=20)
@given(st.lists(st.dictionaries(st.sampled_from(["007", "7", "鼎", "a/b", "x4", "x6"]), st.text("zyx")), min_size=1))
def test_any_history_gives_the_files_of_a_build_from_nothing(history):
    with tempfile.TemporaryDirectory() as folder:
        grown, fresh = (ShardedTable(Path(folder, name), SCHEMA) for name in ("grown", "fresh"))
        for texts in history:
            bring_up_to(grown, texts)
        bring_up_to(fresh, texts)
        assert files_of(grown) == files_of(fresh)
        assert {id: "".join(grown.rows_of([id])["letter"].to_pylist()) for id in texts} == texts


def test_an_interrupted_update_keeps_its_work_and_one_more_document_rewrites_one_file(tmp_path):
    table, texts = ShardedTable(tmp_path, SCHEMA), {str(number): "ab" for number in range(200)}
    with pytest.raises(KeyboardInterrupt):
        bring_up_to(table, texts, fail_after=100)
    assert 80 < len(bring_up_to(table, texts)) <= 100
    before = files_of(table)
    assert bring_up_to(table, texts | {"new": "c"}) == ["new"]
    assert sum(before[name] != content for name, content in files_of(table).items()) == 1
    assert len(pd.read_parquet(tmp_path)) == 401


def follow(follower, source, tool="tool", put_off=()):
    """Copy the source's rows. Returns the ids that were worked on."""
    changes = follower.behind(source, tool).without(put_off)
    follower.update(changes, lambda groups: map(source.rows_of, groups), print)
    return set(changes.changed)


@settings(max_examples=15)
@given(st.lists(st.dictionaries(st.sampled_from(["007", "7", "鼎", "x4", "x6"]), st.text("zy")), min_size=1))
def test_a_follower_redoes_just_what_changed_and_ends_as_one_built_from_nothing(history):
    with tempfile.TemporaryDirectory() as folder:
        source, grown, fresh = (ShardedTable(Path(folder, name), SCHEMA) for name in ("source", "grown", "fresh"))
        for before, texts in pairwise([{}, *history]):
            bring_up_to(source, texts)
            assert follow(grown, source) == {id for id in texts if before.get(id) != texts[id]}
        follow(fresh, source)
        assert files_of(grown) == files_of(fresh) and grown.version() == fresh.version()
        assert grown.read(SCHEMA.names).to_pylist() == source.read(SCHEMA.names).to_pylist()


def test_documents_that_were_put_off_or_lost_with_their_file_are_done_later(tmp_path):
    source, follower = (ShardedTable(tmp_path / name, SCHEMA) for name in ("source", "follower"))
    texts = {str(number): "ab" for number in range(100)}
    bring_up_to(source, texts)
    follow(follower, source)
    assert follow(follower, source, "newer", put_off=["1", "2"]) == texts.keys() - {"1", "2"}
    assert follow(follower, source, "newer") == {"1", "2"}
    lost = set(pd.read_parquet(file := follower.files()[0]).document_id)
    file.write_bytes(file.read_bytes()[:100])
    assert follow(follower, source, "newer") == lost and follower.row_count() == 200
