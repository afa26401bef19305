import json
from datetime import date
from pathlib import Path

import pytest

import pipelines.demo
from ner_core import EvertagError
from ner_core.crawl.crawler import crawl
from ner_core.crawl.extraction import extract_page
from ner_core.crawl.fetcher import Politeness
from ner_core.crawl.sites import site_named
from ner_core.crawl.store import PageStore
from pipelines.demo import DOMAINS
from pipelines.demo.pages import FEED_SIZE, sample_pages
from pipelines.demo.server import SampleSites


@pytest.fixture
def sites():
    with SampleSites() as served:
        yield served


def documents(sites, name, domain, folder, since=None, **politeness):
    site, store = site_named(name, {"base_url": sites.urls[name]}), PageStore(folder / domain)
    sites.requests.clear()
    report = crawl(site, domain, store, Politeness(delay=0, **politeness), folder / "pace", since)
    assert (report.problems, report.stopped) == ([], None)
    return {document.title: document for document in (extract_page(site, page) for page in store.read(store.index()))}


@pytest.mark.parametrize(
    ("name", "domain"),
    [*((name, domain) for name in DOMAINS for domain in DOMAINS[name]), ("chnmuseum", "exhibitions")],
)
def test_the_real_crawler_reads_every_sample_page(sites, tmp_path, name, domain):
    found = documents(sites, name, domain, tmp_path, since=date(2020, 1, 1))
    written = [page for page in sample_pages(name) if page.domain == domain]
    assert len(found) == len(written) > 0
    for page in written:
        document = found[page.title]
        assert (document.text.replace("\n", " "), document.published) == (page.text, page.day)
        assert document.fields.get("dynasty", "") == page.dynasty.replace(";", "·")
        assert document.fields.get("unearthed", "") == page.unearthed


@pytest.mark.parametrize(("name", "domain"), [("chnmuseum", "collection"), ("dantri", "thoi-su")])
def test_a_night_fetches_only_the_published_page(sites, tmp_path, name, domain):
    before = documents(sites, name, domain, tmp_path)
    url = sites.publish(name, domain, "<b>R&D</b>", "1 < 2 & 3")
    after = documents(sites, name, domain, tmp_path)
    assert (len(after) - len(before), after["<b>R&D</b>"].text, after["<b>R&D</b>"].url) == (1, "1 < 2 & 3", url)
    assert len(sites.requests) == 4


def test_more_news_than_the_feed_holds_is_found_in_the_sitemaps(sites, tmp_path):
    assert len(documents(sites, "dantri", "the-thao", tmp_path)) == FEED_SIZE
    for number in range(FEED_SIZE + 3):
        sites.publish("dantri", "the-thao", f"Tin {number}", "Tin mới.")
    assert len(documents(sites, "dantri", "the-thao", tmp_path)) == 2 * FEED_SIZE + 3


@pytest.mark.parametrize(("name", "domain"), [("chnmuseum", "collection"), ("dantri", "thoi-su")])
def test_a_change_of_port_changes_no_version(sites, tmp_path, name, domain):
    documents(sites, name, domain, tmp_path / "steady")
    documents(sites, name, domain, tmp_path / "moved", max_pages=4)
    with SampleSites() as moved:
        documents(moved, name, domain, tmp_path / "moved")
    assert PageStore(tmp_path / "moved" / domain).version == PageStore(tmp_path / "steady" / domain).version


def test_a_port_in_use_is_named(sites):
    port = int(sites.urls["dantri"].rpartition(":")[2])
    with pytest.raises(EvertagError, match=f"port {port}"), SampleSites(port):
        pass


@pytest.mark.parametrize(("track", "labels"), [("relics", {"CRN", "CRD", "UL", "MC"}), ("news", {"PER", "ORG", "LOC"})])
def test_starter_labels_cover_every_type_and_keep_dev_apart(track, labels):
    folder = Path(pipelines.demo.__file__).parent / "starter" / track
    train, dev = (
        [json.loads(line) for line in (folder / name).read_text("utf-8").splitlines()]
        for name in ("train.jsonl", "dev.jsonl")
    )
    for records in (train, dev):
        assert {span["label"] for record in records for span in record["spans"]} == labels
        assert any(not record["spans"] for record in records)
    assert len({record["text"] for record in train + dev}) == len(train) + len(dev)
