"""The live engine, as the command line and the window see it."""

from __future__ import annotations

import dataclasses
from collections import deque
from concurrent.futures import Future
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Self

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.live.collector import Collector
from voxsieve.app.live.model import Capture, Health, Listen, Preview, Route, Snapshot, State
from voxsieve.app.live.protocol import Orders
from voxsieve.app.live.recorder import Recorder
from voxsieve.app.live.supervisor import Supervisor
from voxsieve.dsp.settings import Settings

if TYPE_CHECKING:
    from voxsieve.dsp import Dictionary

SNAPSHOT_SECONDS = 2.0
INTERRUPTED = "the source stopped before the sample was complete"


class Engine:
    """Denoises a microphone or a file in real time, in a child process that it watches and restarts.

    Call it from one thread. Only `close` waits. What goes wrong with devices or files is never raised: it
    shows in `health().problem` for as long as it lasts. If a file's default output is missing, the file
    runs on a clock, unheard. `settings`, `dictionary`, `listen` and `paused` may be set at any time, change
    the sound with no click, and outlast a change of route.
    """

    def __init__(
        self, settings: Settings | None = None, dictionary: Dictionary | None = None, *, detail: bool = False
    ) -> None:
        """Start loading the child process, and open no device. `detail` adds the fit to each snapshot."""
        self._untaken: deque[Snapshot] = deque()
        self._untaken_samples = 0
        self._untaken_lock = RLock()
        self._collectors: list[Collector] = []
        self._recorder: Recorder | None = None
        self._recording_problem = ""
        self._taps_lock = RLock()  # apart from the other, so that a slow disk does not hold up a window
        orders = Orders(detail=detail, settings=settings or Settings(), dictionary=dictionary)
        self._child = Supervisor(orders, self._receive)

    @property
    def settings(self) -> Settings:
        return self._child.orders.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self._child.order(settings=settings)

    @property
    def dictionary(self) -> Dictionary | None:
        """None is the default dictionary."""
        return self._child.orders.dictionary

    @dictionary.setter
    def dictionary(self, dictionary: Dictionary | None) -> None:
        self._child.order(dictionary=dictionary)

    @property
    def listen(self) -> Listen:
        return self._child.orders.listen

    @listen.setter
    def listen(self, listen: Listen) -> None:
        self._child.order(listen=listen)

    @property
    def paused(self) -> bool:
        """Holds a file where it is; a microphone ignores it."""
        return self._child.orders.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._child.order(paused=paused)

    def start(self, route: Route) -> None:
        """Run on this route, in place of any other. A file that stays the source keeps its place and loop."""
        before, health = self._child.orders.route, self._child.health
        if before and before.source == route.source:
            starting = dataclasses.replace(health, state=State.STARTING, problem="", muted=False, dropouts=0)
            self._child.order_anew(starting, route=route)
        else:
            self._child.order_anew(Health(State.STARTING), route=route, position=0.0, span=None, preview=None)
        self._recording_problem = ""

    def stop(self) -> None:
        """Let go of the devices and the virtual microphone, and end any recording or capture."""
        self._child.order_anew(Health(), route=None)
        self.stop_recording()
        with self._taps_lock:
            while self._collectors:
                self._collectors.pop().fail(INTERRUPTED)

    def close(self) -> None:
        """Stop, and end the child process, within two seconds."""
        self.stop()
        self._child.close()

    def health(self) -> Health:
        health, recorder = self._child.health, self._recorder
        problem = "; ".join(filter(None, (self._recording_problem, health.problem)))
        return dataclasses.replace(health, problem=problem, recorded=recorder.seconds if recorder else None)

    def snapshot(self) -> Snapshot:
        """Take all that was processed since the last call."""
        with self._untaken_lock:
            parts, self._untaken, self._untaken_samples = self._untaken, deque(), 0
        return Snapshot.join(parts)

    def seek(self, seconds: float) -> None:
        """Go to this place in the file."""
        self._child.order_anew(dataclasses.replace(self._child.health, position=seconds), position=seconds)

    def loop(self, span: tuple[float, float] | None) -> None:
        """Repeat the file from one time to another, in seconds. None repeats all of it."""
        self._child.order(span=span)

    def preview(self, preview: Preview | None) -> None:
        """Use this sound in place of the live result wherever it covers the file. None ends that."""
        self._child.order(preview=preview)

    def capture(self, seconds: float) -> Future[Capture]:
        """Collect the next seconds of the source, unprocessed. Cancel the future to give up.

        It fails with a `UserError` if the source stops or changes first.
        """
        collector = Collector(seconds)
        if self._child.orders.route is None:
            collector.fail(INTERRUPTED)
        with self._taps_lock:
            self._collectors.append(collector)
        return collector.future

    def start_recording(self, path: Path, *, replace: bool = False) -> None:
        """Save the enhanced sound from now on, as WAV. Raises `UserError` if the path will not do.

        If writing fails later, the recording ends, and `health().problem` says why.
        """
        route = self._child.orders.route
        if route and isinstance(route.source, Path):
            with blaming(path):
                if path.exists() and route.source.exists() and path.samefile(route.source):
                    raise UserError(f"{path}: is the file that is playing; record to another")
        recorder = Recorder(path, replace=replace)
        with self._taps_lock:
            self.stop_recording()
            self._recorder = recorder

    def stop_recording(self) -> None:
        with self._taps_lock:
            if self._recorder:
                self._recorder.close()
            self._recorder, self._recording_problem = None, ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self, snapshot: Snapshot, health: Health, fresh: bool) -> None:
        """Runs in the supervisor's thread."""
        with self._taps_lock:
            self._collectors = [collector for collector in self._collectors if not collector.future.done()]
            for collector in self._collectors.copy() if fresh else ():
                collector.add(snapshot, health)
            if not len(snapshot.enhanced):
                return
            if self._recorder:
                try:
                    self._recorder.write(snapshot.enhanced, snapshot.samplerate)
                except UserError as error:
                    self._recording_problem = f"the recording has stopped: {error}"
                    self._recorder.close()
                    self._recorder = None
        with self._untaken_lock:
            if self._untaken and self._untaken[-1].samplerate != snapshot.samplerate:
                self._untaken, self._untaken_samples = deque(), 0
            self._untaken.append(snapshot)
            self._untaken_samples += len(snapshot.enhanced)
            while len(self._untaken) > 1 and self._untaken_samples > SNAPSHOT_SECONDS * snapshot.samplerate:
                self._untaken_samples -= len(self._untaken.popleft().enhanced)
