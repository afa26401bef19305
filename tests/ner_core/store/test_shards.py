import tempfile
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core.store import shards
from ner_core.store.shards import ID, Changes, ShardedTable, Stamp, outdated

SCHEMA = pa.schema({ID: pa.string(), "letter": pa.string()})


@pytest.fixture(autouse=True, scope="module")
def few_documents():
    """So that histories of a few documents go from one file to many, and back."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "FEW_DOCUMENTS", 2)
        yield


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


@pytest.mark.parametrize(("before", "after"), [("ab", "abcd"), ("abcd", "ab")])
@pytest.mark.parametrize("done", range(5))
def test_a_run_that_is_killed_while_the_files_change_loses_and_doubles_nothing(
    tmp_path, monkeypatch, before, after, done
):
    table, fresh = (ShardedTable(tmp_path / name, SCHEMA) for name in ("killed", "fresh"))
    bring_up_to(table, dict.fromkeys(before, "x"))
    steps, unlink = count(), Path.unlink

    def unlink_or_die(file, **options):
        if next(steps) == done:
            raise KeyboardInterrupt
        unlink(file, **options)

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Path, "unlink", unlink_or_die)
        bring_up_to(table, dict.fromkeys(after, "x"))
    assert [id for id in sorted(table.read([ID])[ID].to_pylist()) if id in "ab"] == ["a", "b"]
    for one in (table, fresh):
        bring_up_to(one, dict.fromkeys(after, "x"))
    assert files_of(table) == files_of(fresh)


def test_a_table_that_lags_has_the_files_of_the_one_that_it_must_match(tmp_path):
    documents, lagging = (ShardedTable(tmp_path / name, SCHEMA) for name in ("documents", "lagging"))
    follower = ShardedTable(tmp_path / "follower", SCHEMA, split_like=documents)
    bring_up_to(lagging, dict.fromkeys("ab", "x"))
    for ids in ("ab", "abcd", "ab"):
        bring_up_to(documents, dict.fromkeys(ids, "x"))
        follow(follower, lagging)
        assert follower.row_count() == 2 and files_of(follower).keys() <= files_of(documents).keys()
