"""Sharing a stream of tasks with other processes, since threads spend too long waiting for Python's lock.

A helper is a fresh interpreter. `multiprocessing` would either fork, which can deadlock a host that has threads, or run
the user's script again; and its workers outlive a killed parent. This process never waits for a helper to start.
"""

import logging
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_AHEAD = 3  # tasks for each process, so that one that ends out of turn still has work
_COMMAND = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
_log = logging.getLogger("evertag")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shared_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], load: Callable[[], Callable[[Task], Result]], helpers: int
) -> Iterator[Result]:
    """`map(work, tasks)` with up to this many helpers, each of which calls `load` for its own copy of `work`.

    What a helper fails at is done here, so any error is `work`'s own. No result may be None.
    """
    begun: deque[tuple[Task, Future]] = deque()
    if getattr(sys, "frozen", False):  # in a bundled program, `sys.executable` would start the program again
        helpers = 0

    def next_result() -> Result:
        task, answer = begun.popleft()
        with suppress(Empty):
            while not answer.done():
                other, its_answer = team.waiting.get_nowait()
                its_answer.set_result(work(other))
        return work(task) if (result := answer.result()) is None else result

    with closing(_Team(load)) as team:
        for number, task in enumerate(tasks):
            if 0 < number <= helpers:
                team.add_helper()
            begun.append((task, Future()))
            team.waiting.put(begun[-1])
            if len(begun) > _AHEAD * (helpers + 1):
                yield next_result()
        while begun:
            yield next_result()


class _Team:
    """Helper processes, each with a thread here that passes it the tasks that are waiting."""

    def __init__(self, load: Callable[[], object]) -> None:
        self.waiting: SimpleQueue[Any] = SimpleQueue()
        self._load, self._closed = load, False
        self._processes: list[subprocess.Popen[bytes]] = []

    def add_helper(self) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OMP_NUM_THREADS": "1"}
        pipe = subprocess.PIPE
        try:  # in a session of its own, so that Ctrl-C is met only here
            process = subprocess.Popen(
                _COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment, start_new_session=True
            )
        except OSError as error:
            _log.warning("A helper process cannot start (%s). The work goes on without it.", error)
        else:
            self._processes.append(process)
            Thread(target=self._feed, args=[process], daemon=True).start()

    def _feed(self, process: "subprocess.Popen[bytes]") -> None:
        def ask(question: object) -> Any:
            assert process.stdin and process.stdout
            with suppress(Exception):  # a broken pipe, or any of the errors of a pickle that was cut short
                _send(question, process.stdin)
                return pickle.load(process.stdout)

        with suppress(BrokenPipeError), process:
            answered = ask(self._load)
            while answered is not None and (job := self.waiting.get()):
                task, answer = job
                answer.set_result(answered := ask(task))
            if not self._closed:
                _log.warning("A helper process stopped. The work goes on without it.")
                process.kill()

    def close(self) -> None:
        self._closed = True
        for process in self._processes:
            process.kill()
            self.waiting.put(None)
        for process in self._processes:
            process.wait()


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def serve() -> None:
    """A helper's whole life. It ends with an error when the other end closes or dies."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints would spoil the answers
    work = pickle.load(sys.stdin.buffer)()
    _send("ready", answers)
    while True:
        _send(work(pickle.load(sys.stdin.buffer)), answers)
