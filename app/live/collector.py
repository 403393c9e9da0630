"""Gathers a stretch of the unprocessed source, to teach with."""

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

import numpy as np

from voxsieve.app.errors import UserError
from voxsieve.app.live.model import Capture, Health, Snapshot, State


class Collector:
    def __init__(self, seconds: float) -> None:
        self.future: Future[Capture] = Future()
        self._seconds = seconds
        self._parts: list[np.ndarray] = []
        self._source: tuple[str, int] | None = None

    def add(self, snapshot: Snapshot, health: Health) -> None:
        if health.state is State.STARTING:  # this is still the last route's sound
            return
        if not len(snapshot.enhanced):
            if health.state in (State.WAITING, State.FAILED) and not health.source:
                self.fail(health.problem)
            return
        source = (health.source, snapshot.samplerate)
        if self._source not in (None, source):
            self.fail("the source changed before the sample was complete")
            return
        self._source = source
        self._parts.append(snapshot.original)
        wanted = round(self._seconds * snapshot.samplerate)
        if sum(map(len, self._parts)) >= wanted:
            with suppress(InvalidStateError):  # cancelled meanwhile
                self.future.set_result(Capture(np.concatenate(self._parts)[:wanted], snapshot.samplerate))

    def fail(self, problem: str) -> None:
        with suppress(InvalidStateError):
            self.future.set_exception(UserError(problem))
