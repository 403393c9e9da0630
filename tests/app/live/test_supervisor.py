"""A child process that fails."""

import time
from itertools import pairwise

import pytest
from rig import wait_for

from voxsieve.app.live import log, supervisor
from voxsieve.app.live.engine import Engine
from voxsieve.app.live.model import Route, State
from voxsieve.assets import DEMO_CLIP

ROUTE = Route(DEMO_CLIP, output=None)


def test_a_child_that_cannot_start_is_given_up_with_its_cause_until_the_next_start(tmp_path, monkeypatch):
    broken = tmp_path / "numba.py"
    broken.write_text("raise ImportError('a library is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Engine() as engine:
        engine.start(ROUTE)
        wait_for(lambda: engine.health().state is State.FAILED)
        problem = engine.health().problem
        assert "a library is missing" in problem and str(log.log_path()) in problem
        tries = log.log_path().read_text().count("Traceback")
        time.sleep(1.5)
        assert log.log_path().read_text().count("Traceback") == tries <= supervisor.MAX_FAILED_STARTS

        monkeypatch.delenv("PYTHONPATH")
        engine.start(ROUTE)
        wait_for(lambda: engine.health().position > 0)


def test_children_that_die_young_are_started_ever_more_slowly(monkeypatch):
    starts = []
    monkeypatch.setattr(supervisor, "FIRST_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(
        supervisor.Supervisor, "_run_child", lambda _: starts.append(time.monotonic()) or ("signal 11", 1)
    )
    with Engine():
        wait_for(lambda: len(starts) == 5)
    pauses = [later - earlier for earlier, later in pairwise(starts[:5])]
    assert all(pause >= least for pause, least in zip(pauses, [0.05, 0.1, 0.2, 0.4], strict=True))


def test_the_log_keeps_the_newest_lines_and_stays_small(monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 1000)
    for number in range(500):
        log.log(f"line {number}")
    files = list(log.log_path().parent.iterdir())
    assert sum(file.stat().st_size for file in files) == pytest.approx(1500, abs=600)
    assert any("line 499" in file.read_text() for file in files)
