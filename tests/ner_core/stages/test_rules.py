import errno
import os
import subprocess
import sys
from datetime import date, timedelta

import pytest

from ner_core.corpus.records import Record, Span
from ner_core.errors import EvertagError, plain_faults
from ner_core.stages.comparison import explain
from ner_core.stages.health import pages_have_text, steady_mention_rate, still_publishing
from ner_core.stages.track import BusyError


@pytest.mark.parametrize(
    ("days_ago", "passes"),
    [([400], True), ([8, 7, 6], True), ([9, 8, 7], False), ([100, 70, 40], True), ([120, 90, 60], False)],
)
def test_a_domain_is_silent_by_its_own_pace(days_ago, passes):
    today = date(2026, 5, 1)
    assert still_publishing([today - timedelta(days) for days in days_ago], today).passed is passes


def test_a_new_layout_shows_in_a_large_domain():
    assert not pages_have_text(pages=10_000, empty=12, recent=12, recent_empty=12).passed
    assert pages_have_text(pages=10_000, empty=1, recent=4, recent_empty=1).passed
    assert not pages_have_text(0, 0, 0, 0).passed


@pytest.mark.parametrize(
    ("latest", "passes"), [((5000, 90), True), ((5000, 20), False), ((5000, 400), False), ((500, 0), True)]
)
def test_the_mention_rate_needs_enough_text_to_tell(latest, passes):
    assert steady_mention_rate([(50_000, 1000), latest]).passed is passes


def test_a_change_is_explained_by_type_and_domain():
    def records(*labels):
        return [
            Record("ab", [Span(0, 1, label, "a")], {"domain": d}) for label, d in zip(labels, "xy", strict=True)
        ] * 20

    changes = {change.slice: change for change in explain(records("P", "L"), records("P", "P"), records("P", "L"))}
    assert list(changes) == ["all", "type L", "type P", "domain x", "domain y"]
    assert changes["all"][1:3] == (0.5, 1.0) and 0 < changes["all"].low < 0.5 < changes["all"].high
    assert changes["domain x"][1:] == (1, 1, 0, 0)
    assert changes["domain y"][1:] == (0, 1, 1, 1)


def test_a_lock_excludes_another_process_until_that_is_killed(make_track):
    track = make_track()
    hold = "import filelock, sys; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(flush=True); input()"
    command = [sys.executable, "-c", hold, track.paths.lock("night")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(BusyError), track.lock("night", wait=False):
            pass
        holder.kill()
    with track.lock("night", wait=False):
        pass


def test_a_full_disk_is_named_and_a_bug_is_not_hidden():
    with pytest.raises(EvertagError, match="disk is full"), plain_faults():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    with pytest.raises(KeyError), plain_faults():
        raise KeyError("a bug")
