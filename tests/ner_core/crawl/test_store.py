import json
import os
import random
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from ner_core import EvertagError
from ner_core.crawl.store import Page, PageStore
from ner_core.crawl.visits import Visit


def page(name, host="127.0.0.1:1"):
    body = f"<a href='http://{host}/'>{name}</a>".encode()
    return Page(name, f"http://{host}/{name}", body, date(2026, 1, 2), "text/html")


def filled(folder, pages):
    store = PageStore(folder)
    for each in pages:
        store.add(each)
    return store


def test_pages_come_back_as_they_were_added(tmp_path):
    reader = PageStore(tmp_path / "new")
    assert (len(reader), reader.index(), reader.folder.exists()) == (0, {}, False)
    filled(reader.folder, [page("b"), page("../铜\n"), Page("b", "", b"a later copy")])
    assert list(reader.read(reader.index())) == [page("../铜\n"), page("b")]


def test_the_version_follows_content_alone(tmp_path):
    first = filled(tmp_path / "1", [page("a"), page("b")])
    moved = filled(tmp_path / "2", [page("b", "127.0.0.1:22"), page("a", "127.0.0.1:22")])
    edited = filled(tmp_path / "3", [page("a"), Page("b", page("b").url, b"other")])
    assert first.version == moved.version != edited.version


def test_a_write_cut_at_any_byte_costs_only_its_own_page(tmp_path):
    names = ("bodies.pack", "index.jsonl")  # in the order of writing
    store = filled(tmp_path / "whole", [page("a")])
    before = [(store.folder / name).read_bytes() for name in names]
    store.add(page("b"))
    after = [(store.folder / name).read_bytes() for name in names]
    cuts = [(after[0][:end], before[1]) for end in range(len(before[0]), len(after[0]))]
    cuts += [(after[0], after[1][:end]) for end in range(len(before[1]), len(after[1]))]
    for contents in [*random.Random(0).sample(cuts, 30), cuts[-1]]:
        for name, content in zip(names, contents, strict=True):
            (tmp_path / name).write_bytes(content)
        kept = "ab" if contents[0] == after[0] else "a"
        assert "".join(PageStore(tmp_path).index()) == kept
        filled(tmp_path, [page("c")])
        assert list(PageStore(tmp_path).read(kept + "c")) == [page(name) for name in kept + "c"]
        assert (tmp_path / names[0]).read_bytes().startswith(contents[0])


def test_writers_at_once_lose_nothing(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda start: filled(tmp_path, [page(f"{n:02}") for n in range(start, start + 20)]), (0, 10, 20)))
    store = PageStore(tmp_path)
    assert list(store.read(store.index())) == [page(f"{n:02}") for n in range(40)]


def test_damage_is_named_and_nothing_is_overwritten(tmp_path):
    filled(tmp_path, [page("a")])
    index, pack = tmp_path / "index.jsonl", tmp_path / "bodies.pack"
    line, bodies = index.read_bytes(), pack.read_bytes()
    for content, message in [(line + b"{]\n", "line 2, is damaged"), (line.replace(b":1,", b":9,", 1), "version 9")]:
        index.write_bytes(content)
        with pytest.raises(EvertagError, match=message):
            filled(tmp_path, [page("b")])
    assert pack.read_bytes() == bodies


def first_release(folder, names):
    """A store as the first release wrote it: nothing but bodies in the pack."""
    pack, lines = b"", []
    for each in map(page, names):
        body = zlib.compress(each.body)
        row = {"url": each.url, "published": "2026-01-02", "content_type": "text/html", "digest": each.id}
        lines.append(json.dumps({"format": 1, "id": each.id, **row, "offset": len(pack), "size": len(body)}) + "\n")
        pack += body
    (folder / "bodies.pack").write_bytes(pack)
    (folder / "index.jsonl").write_text("".join(lines))
    return lines


@pytest.mark.parametrize("seed", range(12))
def test_an_index_cut_anywhere_or_lost_is_rebuilt(tmp_path, seed):
    first_release(tmp_path, "abc" if seed % 2 else "")
    store, edit = filled(tmp_path, map(page, "abcde")), Page("b", page("b").url, b"edited")
    store.revise(edit, Visit(etag="2"))
    version, index = store.version, tmp_path / "index.jsonl"
    os.truncate(index, random.Random(seed).randrange(index.stat().st_size))
    if seed < 2:
        index.unlink()
    assert PageStore(tmp_path).version == store.version == version
    store.add(page("f"))
    reopened = PageStore(tmp_path)
    assert (reopened.copies("b"), reopened.visits()["b"].etag) == ([page("b"), edit], "2")
    assert list(reopened.read("acdef")) == list(map(page, "acdef"))
    assert len(index.read_bytes().splitlines()) == 7


def test_a_cut_index_of_the_first_release_is_refused_but_a_kills_leftover_is_not(tmp_path):
    lines = first_release(tmp_path, "abcd")
    bodies = (tmp_path / "bodies.pack").read_bytes()
    (tmp_path / "index.jsonl").write_text("".join(lines[:2]) + lines[2][:9])
    with pytest.raises(EvertagError, match=r"index\.jsonl is missing or cut short"):
        filled(tmp_path, [page("e")])
    (tmp_path / "index.jsonl").write_text("".join(lines[:3]) + lines[3][:9])
    assert list(filled(tmp_path, [page("e")]).read("abce")) == list(map(page, "abce"))
    assert (tmp_path / "bodies.pack").read_bytes().startswith(bodies)


def test_a_cut_pack_is_refused_with_a_way_on(tmp_path):
    filled(tmp_path, map(page, "abc"))
    index, pack = tmp_path / "index.jsonl", tmp_path / "bodies.pack"
    lines = index.read_text().splitlines(keepends=True)
    size = json.loads(lines[2])["offset"] + 5
    os.truncate(pack, size)
    with pytest.raises(EvertagError, match=r"bodies\.pack is cut short.*the first 2 lines"):
        filled(tmp_path, [page("d")])
    assert pack.stat().st_size == size
    index.write_text("".join(lines[:2]))
    assert list(filled(tmp_path, map(page, "cd")).read("abcd")) == list(map(page, "abcd"))
