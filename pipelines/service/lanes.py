"""Requests wait for the tagger in two lanes, so that a sentence never waits for a book."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from fastapi import HTTPException

from ner_core import Record
from pipelines.service.current import CurrentModel

_SHORT = 5000  # characters in a request
_SHORT_WAITING, _LONG_WAITING = 256, 4


class Tagged(NamedTuple):
    version: str
    records: list[Record]


@dataclass
class _Lane:
    model: CurrentModel
    room: int
    together: int  # requests that are tagged in one call, which for short ones costs little more than one alone
    _waiting: list[tuple[Sequence[str], asyncio.Future[Tagged]]] = field(default_factory=list)
    _thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))  # each holds on to memory
    _worker: asyncio.Task[None] | None = None

    async def tag(self, texts: Sequence[str]) -> Tagged:
        if len(self._waiting) >= self.room:
            raise HTTPException(503, "Too many requests are waiting. Try again soon.", {"Retry-After": "1"})
        self._waiting.append((texts, answer := asyncio.get_running_loop().create_future()))
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await answer

    async def _work(self) -> None:
        while batch := self._waiting[: self.together]:
            del self._waiting[: len(batch)]
            tagger = self.model.tagger
            try:
                tagging = self._thread.submit(tagger.tag, [text for texts, _ in batch for text in texts])
                records = iter(await asyncio.wrap_future(tagging))
            except Exception as error:
                for answer in (answer for _, answer in batch if not answer.cancelled()):
                    answer.set_exception(error)
                continue
            for texts, answer in batch:
                own = list(islice(records, len(texts)))
                if not answer.cancelled():
                    answer.set_result(Tagged(tagger.version, own))


class Lanes:
    def __init__(self, model: CurrentModel) -> None:
        self._short, self._long = _Lane(model, _SHORT_WAITING, together=32), _Lane(model, _LONG_WAITING, together=1)

    async def tag(self, texts: Sequence[str]) -> Tagged:
        is_short = len(texts) + sum(map(len, texts)) <= _SHORT
        return await (self._short if is_short else self._long).tag(texts)
