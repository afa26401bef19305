"""`evertag serve` on loopback, with its client beside it: sentences, large requests, and a run across promotions."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.data import arguments
from benchmarks.tables import table
from ner_core import Tagger
from ner_core.corpus.splitting import sentence_bounds
from ner_core.formats.documents import read_documents

_CLIENTS, _LARGE, _ROUNDS = 8, 5000, 7
_PROMOTE_EVERY = 10  # seconds


class Answer(NamedTuple):
    seconds: float
    status: int
    model: str | None


def _body(texts: Sequence[str]) -> bytes:
    return json.dumps({"texts": texts}, ensure_ascii=False).encode()


def _ask(connection: HTTPConnection, body: bytes) -> Answer:
    began = time.perf_counter()
    connection.request("POST", "/tag", body, {"Content-Type": "application/json"})
    (response := connection.getresponse()).read()
    return Answer(time.perf_counter() - began, response.status, response.getheader("Evertag-Model"))


def _promote(link: Path, model: Path) -> None:
    (draft := link.with_suffix(".new")).symlink_to(model.resolve())
    draft.replace(link)


@contextmanager
def _serving(link: Path) -> Iterator[tuple[int, int]]:
    """Yields its port and its process's id."""
    command = [sys.executable, "-c", "from pipelines.cli import main; main()", "serve", link, "--port=0", "--threads=1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"\.1:(\d+)", process.stderr.readline())[1]), process.pid
        finally:
            process.terminate()


def _load(port: int, sentences: Sequence[str], seconds: float) -> list[Answer]:
    """Each client asks again as soon as it has its answer."""

    def client(number: int) -> list[Answer]:
        connection, answers = HTTPConnection("127.0.0.1", port), []
        for sentence in cycle(sentences[number::_CLIENTS]):
            if time.perf_counter() > end:
                break
            answers.append(_ask(connection, _body([sentence])))
        return answers

    end = time.perf_counter() + seconds
    with ThreadPoolExecutor(_CLIENTS) as clients:
        return [answer for own in clients.map(client, range(_CLIENTS)) for answer in own]


def _share_of_taggers_speed(port: int, tagger: Tagger, sentences: Sequence[str]) -> Iterator[float]:
    for start in range(0, _ROUNDS * _LARGE, _LARGE):
        texts = list(islice(cycle(sentences), start, start + _LARGE))
        began = time.perf_counter()
        tagger.tag(texts)
        yield (time.perf_counter() - began) / _ask(HTTPConnection("127.0.0.1", port), _body(texts)).seconds


def _resident_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) >> 10


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("models", type=Path, nargs=2, help="Two relic models. The first is timed.")
    parser.add_argument("--promotions", type=int, default=60)
    options = parser.parse_args()
    tagger, documents = (
        Tagger.load(options.models[0], 1),
        read_documents(options.data / "relics/documents.jsonl.gz", "zh"),
    )
    sentences = list(
        dict.fromkeys(one.text[start:end] for one in documents for start, end in sentence_bounds(one.text, "zh"))
    )

    def rows(link: Path, port: int, pid: int) -> Iterator[Sequence[object]]:
        seconds = [answer.seconds for answer in _load(port, sentences, 20) if answer.status == 200]
        yield f"one-sentence requests a second, from {_CLIENTS} clients", round(len(seconds) / 20)
        yield "their median and 99th percentile, ms", (1000 * np.percentile(seconds, [50, 99])).round(1).tolist()
        share = median(_share_of_taggers_speed(port, tagger, sentences))
        yield f"{_LARGE:,} sentences a request, against `Tagger.tag`", f"{share:.0%}"
        answers, memory = [], []
        for model in islice(cycle(options.models[::-1]), options.promotions):
            _promote(link, model)
            answers += _load(port, sentences, _PROMOTE_EVERY)
            memory.append(_resident_megabytes(pid))
        lost, models = sum(answer.status != 200 for answer in answers), {answer.model for answer in answers}
        yield f"lost across {options.promotions} promotions", f"{lost} of {len(answers):,}, from {len(models)} models"
        yield "resident MB after each tenth of them", memory[:: max(1, len(memory) // 10)]

    with TemporaryDirectory() as folder:
        _promote(link := Path(folder, "champion"), options.models[0])
        with _serving(link) as (port, pid):
            table("The service", ["measure", "value"], rows(link, port, pid))


if __name__ == "__main__":
    main()
