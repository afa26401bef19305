import subprocess
import sys
import time
from functools import partial
from importlib import import_module
from itertools import count, islice

import psutil
import pytest

from ner_core.tagging.helpers import shared_map

# Helpers import their work by name, so it cannot live in this file.
JOBS = """
import os, time

def work(task):
    time.sleep(0.002 * (task % 3))
    return task, os.getpid()

def load(fault=None):
    return {None: work, "exits": lambda task: os._exit(3), "raises": lambda task: 1 / 0}[fault]
"""
HERE = psutil.Process()


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    sys.modules.pop("jobs", None)
    return import_module("jobs")


def numbers_until(condition):
    deadline = time.monotonic() + 120
    for number in count():
        assert time.monotonic() < deadline
        if condition():
            return
        yield number


def test_every_process_answers_in_order_with_few_tasks_read_ahead_and_none_is_left(jobs, tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "numpy.py").write_text("raise ImportError('the working folder is no place to import from')")
    monkeypatch.chdir(elsewhere)
    monkeypatch.setattr(sys, "path", list(filter(None, sys.path)))
    answered, read = set(), []
    tasks = (read.append(number) or number for number in numbers_until(lambda: len(answered) == 3))
    for place, (task, process) in enumerate(shared_map(jobs.work, tasks, jobs.load, 2)):
        assert task == place >= len(read) - 20
        answered.add(process)
    assert place == len(read) - 1
    assert list(filter(psutil.pid_exists, answered)) == [HERE.pid]


@pytest.mark.parametrize(
    ("fault", "cause"), [("exits", "EXIT(3)"), ("raises", "ZeroDivisionError"), ("no load", "TerminatedWorkerError")]
)
def test_what_a_helper_fails_at_is_done_here_and_the_cause_is_named(jobs, fault, cause, caplog):
    results = list(shared_map(jobs.work, numbers_until(lambda: caplog.messages), partial(jobs.load, fault), 1))
    assert results == [(task, HERE.pid) for task in range(len(results))]
    (message,) = caplog.messages
    assert cause in message


def test_helpers_start_only_for_a_large_job_and_end_with_an_error_or_an_early_stop(jobs):
    def helpers():
        return [child for child in HERE.children() if "popen_loky" in " ".join(child.cmdline())]

    alone = shared_map(jobs.work, [0, 1], jobs.load, 4)
    assert next(alone) == (0, HERE.pid)
    assert not helpers()
    endless = shared_map(jobs.work, count(), jobs.load, 2)
    assert [task for task, _ in islice(endless, 5)] == [0, 1, 2, 3, 4]
    assert len(helpers()) == 2
    endless.close()
    with pytest.raises(TypeError, match="not all arguments converted"):
        list(shared_map(jobs.work, [*range(9), "nine", 10], jobs.load, 1))
    assert not helpers()


def test_a_process_that_may_have_no_children_does_the_work_itself(jobs, tmp_path):
    script = (
        "import multiprocessing, jobs, ner_core.tagging.helpers as helpers\n"
        "def run(): return [task for task, _ in helpers.shared_map(jobs.work, range(12), jobs.load, 1)]\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool: assert pool.apply(run) == list(range(12))\n"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, timeout=120).returncode == 0


def test_a_script_with_no_main_guard_runs_once_and_its_helper_does_not_outlive_a_kill(jobs, tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import itertools, os, jobs, ner_core.tagging.helpers\n"
        "open(__file__ + '.runs', 'a').write('x')\n"
        "results = ner_core.tagging.helpers.shared_map(jobs.work, itertools.count(), jobs.load, 1)\n"
        "print(next(process for _, process in results if process != os.getpid()), flush=True)\n"
        "input()\n"
    )
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        helper = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def has_ended():
        try:
            return helper.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    for _ in numbers_until(has_ended):
        time.sleep(0.02)
    assert (tmp_path / "script.py.runs").read_text() == "x"
