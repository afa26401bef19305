"""`evertag run` on the museum's real pages, served as plain HTTP gives them."""

import csv
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pandas as pd
import pytest
import yaml

from pipelines.cli import main


@pytest.fixture
def museum(shared_data, tmp_path):
    saved, root = shared_data / "pages/chnmuseum", tmp_path / "site"
    rows = list(csv.DictReader((saved / "index.tsv").read_text("utf-8").splitlines(), delimiter="\t"))
    paths = [urlsplit(row["url"]).path for row in rows]
    for row, path in zip(rows, paths, strict=True):
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        (root / path[1:]).write_bytes(re.sub(rb'(id="nd_x">)[^<]*', rb"\1", (saved / row["file"]).read_bytes()))
    (root / "zp/zpml/index.shtml").write_text("".join(f'<a href="{path}">page</a>' for path in paths))

    class Handler(SimpleHTTPRequestHandler):
        def guess_type(self, path):
            return "text/html"

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", rows
        server.shutdown()


def test_every_name_and_dynasty_is_right_and_every_mention_is_its_slice(museum, shared_data, tmp_path):
    address, rows = museum
    track = {
        "language": "zh",
        "recipe": "fast",
        "settings": {"training": {"max_steps": 150, "checks": 1}},
        "sources": {"site": "chnmuseum", "domains": ["collection"], "overrides": {"base_url": address}},
        "crawl": {"delay": 0},
        "labels": {split: str(shared_data / f"relics/{split}.jsonl") for split in ("train", "dev")},
        "dictionaries": str(shared_data / "relics/catalogue.csv"),
    }
    (tmp_path / "evertag.yaml").write_text(yaml.safe_dump({"tracks": {"relics": track}}))
    with pytest.raises(SystemExit, match="0"):
        main(["run", "--project", str(tmp_path)])

    documents = pd.read_parquet(tmp_path / "data/relics/documents").set_index("document_id")
    found = sorted((dict(fields)["name"], dict(fields)["dynasty"]) for fields in documents["fields"])
    assert found == sorted((row["name"], row["dynasty"]) for row in rows)
    mentions = pd.read_parquet(tmp_path / "data/relics/entities")
    assert len(mentions) > len(rows)
    assert all(
        documents.loc[one.document_id, one.part][one.start : one.end] == one.text for one in mentions.itertuples()
    )
