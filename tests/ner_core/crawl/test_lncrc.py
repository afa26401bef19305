import json

import pytest

from ner_core import EvertagError
from ner_core.corpus.records import Entry
from ner_core.crawl.fetcher import Politeness
from ner_core.crawl.lncrc import fetch_entries

ROWS = [{"crName": f"铜镜{n}", "ccrAgeName": "商(前1600~前1046)", "collectionName": None} for n in range(250)]


class Register:
    def __init__(self, server, folder):
        self.url, self.folder = f"{server.url}/collection/cr/find", folder
        self.asked, self.faults, self.last_page = [], {}, 99
        server.routes["/collection/cr/find"] = self.answer

    def answer(self, handler):
        paging = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))["pageNation"]
        self.asked.append(paging["currentPage"])
        number, size = min(paging["currentPage"], self.last_page), paging["pageSize"]
        rows = ROWS[(number - 1) * size : number * size]
        handler.answer(*self.faults.get(number, (200, json.dumps({"data": {"data": rows}}))))

    def entries(self, **politeness):
        return list(fetch_entries(self.url, self.folder / "rows", Politeness(delay=0, **politeness), self.folder))

    def relics(self, **politeness):
        return [entry.text for entry in self.entries(**politeness) if entry.type == "relic"]


@pytest.fixture
def register(server, tmp_path):
    return Register(server, tmp_path)


@pytest.mark.parametrize("last_page", [99, 3], ids=["ends empty", "repeats its last page"])
def test_each_page_is_asked_for_once(register, last_page):
    register.last_page = last_page
    assert len(register.relics(max_pages=2)) == 200
    assert register.relics() == [row["crName"] for row in ROWS]
    assert register.entries()[:2] == [Entry("铜镜0", "relic"), Entry("商", "dynasty")]
    assert register.asked == [1, 2, 3, 4]


@pytest.mark.parametrize("fault", [(500,), (403,), (200, "<p>Closed"), (200, '{"data": {"data": [{"name": "x"}]}}')])
def test_a_fault_is_not_taken_for_the_end(register, fault):
    register.faults[2] = fault
    with pytest.raises(EvertagError, match="Page 2 of the LNCRC list failed"):
        register.entries()
    register.faults.clear()
    assert len(register.relics()) == 250
    assert register.asked.count(1) == 1
