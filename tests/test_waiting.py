import threading

import pytest

from mixture import Mixture, Schedule
from mixture._base import waiting
from support.data import synthetic


def wait_for_countdowns():
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.join()


def test_only_the_outermost_of_long_jobs_speaks(monkeypatch, caplog):
    monkeypatch.setattr(waiting, "PATIENCE", 0)
    with waiting.announced("reporting"), waiting.announced("solving"):
        wait_for_countdowns()
    assert caplog.messages == ["mixture is reporting..."]


def test_a_wait_that_is_explained_is_not_announced_again(caplog):
    with waiting.announced("reporting"):
        waiting.say("compiling")
        wait_for_countdowns()
    assert caplog.messages == ["mixture is compiling..."]


def test_quick_calls_and_refusals_are_silent_and_leave_no_thread(monkeypatch, caplog):
    monkeypatch.setattr(waiting, "PATIENCE", 1000)
    mix = Mixture(*synthetic(50, 3), schedule=Schedule())
    caplog.clear()
    mix.summary(), mix.oracle()
    with pytest.raises(ValueError, match="names no forecast"):
        mix.summary(against="nobody")
    assert caplog.messages == []
    assert not any(isinstance(thread, threading.Timer) for thread in threading.enumerate())
