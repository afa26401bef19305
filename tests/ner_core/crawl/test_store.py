import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from ner_core import EvertagError
from ner_core.crawl.store import Page, PageStore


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
        assert list(PageStore(tmp_path).index()) == ["a"]
        filled(tmp_path, [page("c")])
        assert list(PageStore(tmp_path).read("ac")) == [page("a"), page("c")]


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
    index.unlink()
    with pytest.raises(EvertagError, match=r"index\.jsonl is missing"):
        filled(tmp_path, [page("b")])
    assert pack.read_bytes() == bodies
