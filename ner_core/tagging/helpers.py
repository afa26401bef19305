"""Sharing a stream of tasks with other processes, since threads spend too long waiting for Python's lock.

They are loky's: `multiprocessing` would either fork, which can deadlock a host that has threads, or run the user's
script again.
"""

import logging
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice, starmap
from threading import Thread
from typing import Any

_WORTH_A_HELPER = 5  # tasks; this process does about as many while one starts
_SENT_AHEAD = 3  # tasks for each helper, so that it works on while this process is busy
_READ_AHEAD = 6  # tasks for each process
_LOOK_EVERY = 0.2  # seconds
_log = logging.getLogger("evertag")
_work: Callable[[Any], Any]  # in a helper


def cores() -> int:
    """Within the process's affinity and its container's quota."""
    from loky import cpu_count

    return cpu_count()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_LOOK_EVERY)
    os._exit(1)


def _begin(load: Callable[[], Callable[[Any], Any]], parent: int) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    Thread(target=_end_with, args=[parent], daemon=True).start()
    _work = load()


def _do(task: object) -> object:
    return _work(task)


class _Helpers:
    """They are only ever a gain: once they fail, they take no more tasks."""

    def __init__(self, load: Callable[[], object], count: int) -> None:
        from loky import ProcessPoolExecutor

        self._most, self._sent, self._pool = _SENT_AHEAD * count, list[Future[Any]](), None
        # Their imports must not come from the working folder.
        variables = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "PYTHONSAFEPATH": "1", "OMP_NUM_THREADS": "1"}
        with self._or_without():
            self._pool = ProcessPoolExecutor(count, initializer=_begin, initargs=(load, os.getpid()), env=variables)
            self._started = self._pool.submit(int)

    @contextmanager
    def _or_without(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a host may forbid processes or semaphores, or kill a helper
            if self._most:
                _log.warning("A helper process failed (%s: %s). The work goes on without.", type(error).__name__, error)
            self._most = 0

    def offer(self, task: object) -> Future[Any] | None:
        """None if they have not started yet, or have enough to do."""
        self._sent = [future for future in self._sent if not future.done()]
        if self._pool and len(self._sent) < self._most and self._started.done():
            with self._or_without():
                self._sent.append(self._pool.submit(_do, task))
                return self._sent[-1]
        return None

    def answer[Result](self, future: Future[Result], otherwise: Callable[[], Result]) -> Result:
        with self._or_without():
            return future.result()
        return otherwise()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)


def shared_map[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], load: Callable[[], Callable[[Task], Result]], helpers: int
) -> Iterator[Result]:
    """`map(work, tasks)` with up to this many helpers, each of which calls `load` for its own copy of `work`.

    This process works too, and does again whatever a helper fails at, so any error is `work`'s own.
    """
    tasks = iter(tasks)
    first = list(islice(tasks, _WORTH_A_HELPER * helpers))
    tasks, helpers = chain(first, tasks), len(first) // _WORTH_A_HELPER
    if not helpers or getattr(sys, "frozen", False):  # a bundled program's `sys.executable` is that program
        yield from map(work, tasks)
        return
    begun: deque[tuple[Future[Result], Callable[[], Result]]] = deque()
    with closing(_Helpers(load, helpers)) as team:
        for task in tasks:
            if not (future := team.offer(task)):
                future = Future[Result]()
                future.set_result(work(task))
            begun.append((future, partial(work, task)))
            while begun and (begun[0][0].done() or len(begun) > _READ_AHEAD * (helpers + 1)):
                yield team.answer(*begun.popleft())
        yield from starmap(team.answer, begun)
