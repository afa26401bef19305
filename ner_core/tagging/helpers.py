"""Sharing a stream of tasks with other processes, since threads spend too long waiting for Python's lock.

A helper is a fresh interpreter. `multiprocessing` would either fork, which can deadlock a host that has threads, or run
the user's script again; and its workers outlive a killed parent.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Condition, Event, Thread
from typing import IO, Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_SENT_AHEAD = 4  # tasks in a helper's hands, so that it works on while this process collects garbage
_READ_AHEAD = _SENT_AHEAD + 2  # tasks for each process
_PATIENCE = 0.2  # seconds to wait for a task that a helper has begun, before doing it here too
_COMMAND = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
_log = logging.getLogger("evertag")


def cores() -> int:
    """Within the process's affinity and its container's quota."""
    from loky import cpu_count  # a helper never asks, and starts sooner without it

    return cpu_count()


def shared_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], load: Callable[[], Callable[[Task], Result]], helpers: int
) -> Iterator[Result]:
    """`map(work, tasks)` with up to this many helpers, each of which calls `load` for its own copy of `work`.

    This process does whatever no helper answers in time, so any error is `work`'s own.
    """
    if getattr(sys, "frozen", False):  # in a bundled program, `sys.executable` would start the program again
        helpers = 0
    with closing(_Team(work, load)) as team:
        for number, task in enumerate(tasks):
            if 0 < number <= helpers:
                team.add_helper()
            team.add_task(task)
            if number >= _READ_AHEAD * (helpers + 1):
                yield team.next_result()
        while team.jobs:
            yield team.next_result()


@dataclass(slots=True)
class _Job:
    task: Any
    taken: bool = False
    done: Event = field(default_factory=Event)
    result: Any = None

    def finish(self, result: Any) -> None:
        self.result = result
        self.done.set()


class _Team:
    """This process, and helpers that each have a thread here to pass them tasks."""

    def __init__(self, work: Callable[[Any], Any], load: Callable[[], object]) -> None:
        self.jobs: deque[_Job] = deque()
        self._work, self._load, self._closed, self._changed = work, load, False, Condition()
        self._processes: list[subprocess.Popen[bytes]] = []

    def add_task(self, task: object) -> None:
        with self._changed:
            self.jobs.append(_Job(task))
            self._changed.notify()

    def next_result(self) -> Any:
        """Until the oldest job is done, do one that is free or, with none, the one that a helper would reach last."""
        oldest = self.jobs[0]
        while not oldest.done.is_set():
            if not (job := self._take()):
                job = next((job for job in reversed(self.jobs) if not job.done.is_set()), oldest)
                if job is oldest and job.done.wait(_PATIENCE):
                    break
            job.finish(self._work(job.task))
        with self._changed:
            return self.jobs.popleft().result

    def _take(self, held: int = 0) -> _Job | None:
        """The oldest free job. A helper that holds some already leaves one for each other process."""
        with self._changed:
            free = [job for job in self.jobs if not job.taken]
            if held >= _SENT_AHEAD or len(free) <= (len(self._processes) if held else 0):
                return None
            free[0].taken = True
            return free[0]

    def add_helper(self) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OMP_NUM_THREADS": "1"}
        pipe = subprocess.PIPE
        try:  # in a session of its own, so that Ctrl-C is met only here
            process = subprocess.Popen(
                _COMMAND, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
            )
        except OSError as error:
            _log.warning("A helper process cannot start (%s). The work goes on without it.", error)
        else:
            self._processes.append(process)
            Thread(target=self._feed, args=[process], daemon=True).start()

    def _feed(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])  # a host may have made it fatal
        with suppress(Exception):  # a broken pipe, or any of the errors of a pickle that was cut short
            self._exchange(process.stdin, process.stdout)
        last_words = process.communicate()[1].decode(errors="replace").splitlines()[-1:]
        if not self._closed:
            cause = ", ".join([f"exit code {process.returncode}", *last_words])
            _log.warning("A helper process stopped (%s). The work goes on without it.", cause)

    def _exchange(self, tasks: IO[bytes], answers: IO[bytes]) -> None:
        sent: deque[_Job] = deque()
        _send(self._load, tasks)
        pickle.load(answers)
        while True:
            with self._changed:
                while not (job := self._take(len(sent))) and not sent:
                    if self._closed:
                        return
                    self._changed.wait()
            if job:
                _send(job.task, tasks)
                sent.append(job)
            else:
                sent.popleft().finish(pickle.load(answers))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.wait()


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _repeat(step: Callable[[], object]) -> None:
    try:
        while True:
            step()
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def serve() -> None:
    """A helper's whole life. It reads, works and writes side by side, and ends when any of the three fails."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a library that prints would spoil the answers
    work = pickle.load(sys.stdin.buffer)()
    _send("ready", pipe)
    tasks, answers = SimpleQueue[Any](), SimpleQueue[Any]()
    for step in (lambda: tasks.put(pickle.load(sys.stdin.buffer)), lambda: _send(answers.get(), pipe)):
        Thread(target=_repeat, args=[step]).start()
    _repeat(lambda: answers.put(work(tasks.get())))
