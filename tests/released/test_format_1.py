"""What the first release stored opens whole."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from ner_core import Tagger
from ner_core.crawl.store import PageStore
from pipelines.cli import app


def evertag(*arguments):
    ended = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert ended.exit_code == 0, ended.output
    return ended.stdout


def assert_tags_as_released(model, expected):
    records = [json.loads(line) for line in expected.read_bytes().splitlines()]
    for record, tagged in zip(records, Tagger.load(model).tag(record["text"] for record in records), strict=True):
        assert [span[:4] for span in tagged.spans] == [tuple(span.values())[:4] for span in record["spans"]]
        assert [span.score for span in tagged.spans] == pytest.approx([s["score"] for s in record["spans"]], abs=1e-3)


def assert_a_night_loses_nothing(project):
    def owned(track):
        stores = [PageStore(track.paths.pages(domain)) for domain in track.domains]
        bodies = [[page.body for page in store.read(store.index())] for store in stores]
        return bodies, {file: file.read_bytes() for file in track.paths.labels.glob("*/*")}

    tracks = project.tracks.values()
    before = {track.name: (track.registry.champion, *owned(track)) for track in tracks}
    for track in tracks:
        assert_tags_as_released(
            track.registry.folder(before[track.name][0]), project.folder / f"expected/{track.name}.jsonl"
        )
        assert (
            "inputs"
            in evertag("compare", "champion", "candidate", "--project", project.folder, "--track", track.name).lower()
        )
    evertag("run", "--project", project.folder)
    for track in tracks:
        (champion, bodies, labels), (bodies_now, labels_now) = before[track.name], owned(track)
        assert bodies_now == bodies and labels.items() <= labels_now.items()
        assert_tags_as_released(track.registry.folder(champion), project.folder / f"expected/{track.name}.jsonl")
        assert set(pd.read_parquet(track.paths.all_entities).model_version) == {track.paths.champion.resolve().name}


def test_a_project_that_lost_its_links_after_a_refusal_keeps_its_champions(unpacked):
    project = unpacked()
    relics, news = project.tracks.values()
    champion = relics.paths.champion.resolve().name
    for track in (relics, news):
        track.paths.champion.unlink()
    (snapshot,) = news.paths.learning.glob("prefix_kb/*/snapshot.parquet")
    evertag("promote", "champion", "--project", project.folder, "--track", "news")
    assert_a_night_loses_nothing(project)
    assert relics.paths.champion.resolve().name == champion != relics.registry.candidate
    assert len(pd.read_parquet(snapshot)) > 0


@pytest.mark.slow
def test_the_larger_sample_opens_whole(shared_data, unpacked):
    assert_a_night_loses_nothing(unpacked(shared_data / "released/format-1.tar.xz"))
