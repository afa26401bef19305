"""`evertag serve` as a real process on loopback."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import requests
from fastapi import HTTPException

from ner_core import Record, Tagger
from ner_core.formats.label_studio import labelling_config
from pipelines.service.current import CurrentModel
from pipelines.service.guard import Guard
from pipelines.service.lanes import Lanes

SENTENCE = "𠮷这件商代铜鼎现藏于中国国家博物馆。"
TOKEN = "a-secret-of-some-length"


@pytest.fixture(scope="module")
def service(demo, tmp_path_factory):
    """It serves a link to the demo's champion, and asks for a token."""
    folder = tmp_path_factory.mktemp("service")
    (link := folder / "champion").symlink_to(demo.relics.paths.champion.resolve())
    command = [sys.executable, "-c", "from pipelines.cli import main; main()", "serve", link, "--port=0"]
    variables = os.environ | {"EVERTAG_TOKEN": TOKEN}
    with subprocess.Popen([*command, "--max-bytes=50000"], stderr=subprocess.PIPE, text=True, env=variables) as process:
        url = re.search(r"http://[\d.]+:\d+", process.stderr.readline())[0]

        def ask(path, body=None, method="POST", **options):
            with requests.Session() as session:
                session.trust_env = False
                session.headers.update({"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"})
                return session.request(method, url + path, json=body, **options)

        yield SimpleNamespace(ask=ask, link=link, tagger=Tagger.load(link))
        process.terminate()
        log = process.stderr.read()
    assert "Traceback" not in log and TOKEN not in log and "铜鼎" not in log


def test_requests_side_by_side_each_get_the_taggers_answers(service):
    asked = [[SENTENCE[n:], "", SENTENCE * n] for n in range(12)] + [[], [SENTENCE * 300]]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda texts: service.ask("/tag", {"texts": texts}).json()["records"], asked))
    for texts, records in zip(asked, answers, strict=True):
        expected = service.tagger.tag(texts)
        assert [record["text"] for record in records] == texts
        for record, tagged in zip(records, expected, strict=True):
            assert [tuple(span.values())[:4] for span in record["spans"]] == [span[:4] for span in tagged.spans]
    assert answers[0][0]["spans"]


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        ({"body": {"texts": ["a"]}, "headers": {"Authorization": "Bearer other"}}, 401, "token"),
        ({"body": {"texts": ["a"]}, "headers": {"Authorization": "Basic é"}}, 401, "token"),
        ({"body": {"texts": ["a" * 60_000]}}, 413, "50,000 bytes"),
        ({"data": iter([b" " * 30_000] * 2)}, 413, "50,000 bytes"),
        ({"body": {"texts": "铜鼎"}}, 422, "body.texts: Input should be a valid list"),
        ({"body": {"texts": ["a", None]}}, 422, "body.texts.1"),
        ({"body": {"texts": ["铜鼎\ud83d"]}}, 422, "body.texts.0"),
        ({"data": "{"}, 422, "JSON"),
    ],
)
def test_a_bad_request_is_told_why(service, options, status, said):
    answer = service.ask("/tag", **options)
    assert answer.status_code == status and said in answer.json()["detail"]


def test_health_and_the_description_need_no_token(service):
    anyone = {"method": "GET", "headers": {"Authorization": None}}
    assert service.ask("/health", **anyone).json()["labels"] == list(service.tagger.labels)
    assert "/tag" in service.ask("/openapi.json", **anyone).json()["paths"]
    assert "<textarea" in service.ask("/", **anyone).text


def test_label_studio_gets_guesses_in_its_own_names_and_none_for_the_dev_sample(service):
    config = labelling_config(["CRD", "CRN"]).replace('"label"', '"ner"').replace("$text", "$body")
    login = {"auth": ("anyone", TOKEN)}
    assert service.ask("/setup", {"schema": config}, **login).json() == {"model_version": service.tagger.version}
    assert "needs <Labels>" in service.ask("/setup", {"schema": "<View/>"}).json()["detail"]
    tasks = [{"data": data} for data in ({"body": SENTENCE}, {"body": SENTENCE, "evertag_split": "dev"}, {"body": 3})]
    (guess,), dev, no_text = service.ask("/predict", {"tasks": tasks, "label_config": config}, **login).json()[
        "results"
    ]
    spans = [span for span in service.tagger.tag([SENTENCE])[0].spans if span.label != "MC"]
    assert [(one["from_name"], one["value"]["start"], one["value"]["text"]) for one in guess["result"]] == [
        ("ner", span.start, span.text) for span in spans
    ]
    assert spans and dev == no_text == [] and service.ask("/webhook", {"action": "ANNOTATION_CREATED"}).ok


def test_it_follows_a_promotion_and_drops_no_request(service, demo):
    def point_to(folder):
        service.link.with_name("next").symlink_to(folder)
        service.link.with_name("next").replace(service.link)

    for track in ("news", "relics"):
        point_to(model := demo.project.tracks[track].paths.champion.resolve())
        for _ in range(100_000):
            answer = service.ask("/tag", {"texts": [SENTENCE]})
            assert answer.ok
            if answer.headers["Evertag-Model"] == model.name:
                break
        assert service.ask("/health", method="GET").json()["model_version"] == model.name


def test_a_damaged_champion_is_not_taken_up(demo, tmp_path, caplog):
    (link := tmp_path / "champion").symlink_to(demo.relics.paths.champion)
    model = CurrentModel(link)
    (shutil.copytree(demo.relics.paths.champion, tmp_path / "damaged") / "network.onnx").write_bytes(b"")
    link.unlink()
    link.symlink_to(tmp_path / "damaged")
    before = model.tagger
    model.renew()
    model.renew()
    assert model.tagger is before and caplog.text.count("goes on serving") == 1


def test_long_requests_are_refused_when_their_lane_is_full_and_hold_up_no_short_one():
    release = threading.Event()

    def tag(texts):
        assert len(texts[0]) < 10 or release.wait(60)
        return list(map(Record, texts))

    async def crowd():
        lanes = Lanes(SimpleNamespace(tagger=SimpleNamespace(tag=tag, version="1")))
        long = asyncio.gather(*(lanes.tag(["a" * 6000]) for _ in range(6)), return_exceptions=True)
        await asyncio.sleep(0)
        assert (await lanes.tag(["b"])).records == [Record("b")]
        release.set()
        return await long

    assert [isinstance(one, HTTPException) and one.status_code for one in asyncio.run(crowd())] == [0] * 4 + [503] * 2


@pytest.mark.parametrize(("host", "status"), [("localhost:9090", 200), ("[::1]:9090", 200), ("rebound.example", 403)])
def test_with_no_token_only_the_names_of_loopback_are_answered(host, status):
    async def app(scope, receive, send):
        await send({"status": 200})

    async def note(message):
        sent.append(message)

    sent = []
    asyncio.run(
        Guard(app, None, 10)({"type": "http", "path": "/tag", "headers": [(b"host", host.encode())]}, None, note)
    )
    assert sent[0]["status"] == status


def test_it_leaves_loopback_only_with_a_token(evertag, monkeypatch):
    monkeypatch.delenv("EVERTAG_TOKEN", raising=False)
    assert "Set EVERTAG_TOKEN" in evertag("serve", "no-model", "--host", "0.0.0.0", fails=True)
