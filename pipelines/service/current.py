"""The model that a service answers with. If its path is a link such as `champion`, it follows promotions."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ner_core import EvertagError, Tagger

_LOOK_EVERY = 1.0  # seconds
_log = logging.getLogger("evertag")


class CurrentModel:
    def __init__(self, path: Path, careful: bool = False, threads: int | None = None) -> None:
        self._path, self._careful, self._threads = path, careful, threads
        self._folder, self._refused = path.resolve(), ""
        self.tagger = self._loaded(self._folder)

    def _loaded(self, folder: Path) -> Tagger:
        tagger = Tagger.load(folder, self._threads, self._careful)
        tagger.tag(["a"])  # so that no request waits for a segmenter to load
        return tagger

    def renew(self) -> None:
        """The old model answers until the new one is ready, and goes on if that cannot be loaded."""
        if (folder := self._path.resolve()) == self._folder:
            return
        try:
            self.tagger, self._folder = self._loaded(folder), folder
        except EvertagError as error:
            if str(error) != self._refused:
                _log.warning("Model %s goes on serving. %s", self.tagger.version, error)
            self._refused = str(error)
        else:
            _log.info("Now serving model %s.", self.tagger.version)

    async def follow(self) -> None:
        # Always the same thread: each that loads a model holds on to a model's worth of freed memory.
        with ThreadPoolExecutor(1) as loader:
            while True:
                await asyncio.sleep(_LOOK_EVERY)
                await asyncio.wrap_future(loader.submit(self.renew))
