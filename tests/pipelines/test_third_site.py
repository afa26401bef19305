"""A bird club's site, unlike the two built-in ones, with types of its own. Its pages and labels are model-written."""

import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from threading import Thread

import pandas as pd
import pytest

BIRDS = ["sếu đầu đỏ", "cò thìa", "gà lôi lam", "vẹt ngực hồng", "hồng hoàng", "bói cá"]
SITES = ["Tràm Chim", "Xuân Thủy", "Cát Tiên", "Bạch Mã", "Cúc Phương"]
SIGHTINGS = dict(enumerate(product(BIRDS, SITES), 1))
CONFIG = """
tracks:
  birds:
    language: vi
    recipe: fast
    settings: {training: {max_steps: 60, checks: 1}}
    crawl: {delay: 0}
    sources:
      - site:
          base_url: ADDRESS
          page: '^/ghi-nhan/(?P<id>\\d+)\\.html'
          sections:
            sightings: {listings: /trang-1.html}
          paging: {next: a.sau}
          text: .ghi-chu
          fields:
            place: {label: Địa điểm}
    labels: {train: labels, types: [BIRD, SITE]}
    review: {size: 8, dev_size: 3}
    objects:
      columns: {species: BIRD, place: SITE, club: null}
      defaults: {sightings: {club: Hội Chim}}
"""


def labelled(bird, site, opening="Sáng nay chúng tôi thấy"):
    text = f"{opening} {bird} ở {site} lúc trời còn sương."
    spans = [
        [text.index(name), text.index(name) + len(name), label] for name, label in ((bird, "BIRD"), (site, "SITE"))
    ]
    return {"text": text, "spans": spans}


def write_site(folder):
    (folder / "ghi-nhan").mkdir(parents=True)
    for number, (bird, site) in SIGHTINGS.items():
        facts = f"<table><tr><th>Địa điểm<td>Vườn {site}</table>" if number % 2 else ""
        page = f"<h1>Số {number}</h1>{facts}<p class=ghi-chu>{labelled(bird, site)['text']}"
        (folder / f"ghi-nhan/{number}.html").write_text(page, "utf-8")
    for page in (1, 2, 3):
        links = "".join(f"<a href=ghi-nhan/{number}.html>xem</a>" for number in range(10 * page - 9, 10 * page + 1))
        onward = f"<a class=sau href=trang-{page + 1}.html>sau</a>" if page < 3 else ""
        (folder / f"trang-{page}.html").write_text(links + onward, "utf-8")


@pytest.fixture
def club(tmp_path):
    write_site(tmp_path / "site")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        (tmp_path / "evertag.yaml").write_text(
            CONFIG.replace("ADDRESS", f"http://127.0.0.1:{server.server_port}"), "utf-8"
        )
        (tmp_path / "labels").mkdir()
        yield tmp_path
        server.shutdown()


def test_extract_previews_the_sites_pages_and_keeps_nothing(club, evertag):
    pages = [json.loads(line) for line in evertag("extract", "--project", club).splitlines()]
    assert len(pages) == 3 and not (club / "data/birds").exists()
    for page in pages:
        assert page["text"] == labelled(*SIGHTINGS[int(page["id"])])["text"]
    saved = json.loads(evertag("extract", "--project", club, club / "site/ghi-nhan/1.html"))
    assert (saved["title"], saved["fields"]) == ("Số 1", {"place": "Vườn Tràm Chim"})

    config = club / "evertag.yaml"
    config.write_text(config.read_text("utf-8").replace("^/ghi-nhan", "^/ghi_nhan"), "utf-8")
    assert "no links to pages" in evertag("extract", "--project", club, fails=True)


def test_the_config_alone_leads_from_the_site_to_tables_a_report_and_a_queue(club, evertag):
    openings = ["Hôm qua chúng tôi thấy", "Sáng nay cả đoàn thấy"]
    rows = [labelled(bird, site, opening) for bird, site in SIGHTINGS.values() for opening in openings]
    (club / "labels/first.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "errors: 0" in evertag("check", "--project", club)
    evertag("run", "--project", club)

    data = club / "data/birds"
    objects = pd.read_parquet(data / "results/objects.parquet").set_index("document_id")
    assert len(objects) == len(SIGHTINGS)
    for number, (bird, site) in SIGHTINGS.items():
        row = objects.loc[str(number)]
        assert (row.species, row.species_from, row.club, row.club_from) == (bird, "text", "Hội Chim", "default")
        assert (row.place, row.place_from) == ((f"Vườn {site}", "field") if number % 2 else (site, "text"))
        assert row.source.endswith(f"/ghi-nhan/{number}.html")
    counts = pd.read_csv(data / "results/counts.csv")
    assert dict(counts[counts.name.isin(BIRDS)][["name", "mentions"]].values) == dict.fromkeys(BIRDS, len(SITES))
    assert "This model is unscored" in (data / "results/report.html").read_text("utf-8")

    tasks = json.loads((data / "review/sightings/label-studio.json").read_bytes())
    assert [task["data"]["evertag_split"] for task in tasks] == ["dev"] * 3 + ["train"] * 8
    guesses = [task["predictions"][0]["result"] for task in tasks]
    assert not any(guesses[:3]) and any(guesses[3:])

    written = {
        file: file.stat().st_mtime_ns for folder in ("review", "results") for file in (data / folder).rglob("*.*")
    }
    evertag("run", "--project", club)
    assert [file.name for file, time in written.items() if file.stat().st_mtime_ns != time] == ["report.html"]
