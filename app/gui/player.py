"""What is playing and through which devices, and the clock that collects the engine's results."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PyQt6.QtCore import QDir, QObject, Qt, QTimer, pyqtSignal

from voxsieve.app.files.reader import AudioReader
from voxsieve.app.gui.device_choice import DeviceChoice
from voxsieve.app.gui.tasks import Task, Tasks
from voxsieve.app.live.engine import Engine
from voxsieve.app.live.model import Health
from voxsieve.app.live.steering import steer
from voxsieve.assets import DEMO_CLIP

FRAME_MS = 32  # a little over 30 pictures a second
FRAMES_PER_REPORT = 3  # meters and the playhead need no more
UNSEEN_MS = 300  # between reports while nobody can see the pictures


class OpenFile(NamedTuple):
    path: Path
    seconds: float


class Player(QObject):
    switching = pyqtSignal()  # another source was asked for
    source_changed = pyqtSignal()
    switched = pyqtSignal()  # the source, the devices, mute or bypass
    processed = pyqtSignal(object)  # a Snapshot
    reported = pyqtSignal(object)  # a Health

    def __init__(self, engine: Engine, tasks: Tasks, devices: DeviceChoice) -> None:
        super().__init__()
        self.engine, self.devices = engine, devices
        self.file: OpenFile | None = None
        self.on_microphone = False
        self.health = Health()  # the last that was reported
        self._tasks = tasks
        self._opening: Task | None = None
        self._frames = 0
        self._clock = QTimer(self)
        self._clock.setTimerType(Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._collect)
        self.set_seen(False)

    @property
    def own_file(self) -> Path | None:
        """The open file, unless it is the demo clip."""
        return self.file.path if self.file and self.file.path != DEMO_CLIP else None

    @property
    def folder(self) -> Path:
        """Where file dialogs start."""
        return self.own_file.parent if self.own_file else Path(QDir.homePath())

    def open(self, path: Path, *, paused: bool = False) -> None:
        """Play a file. If it cannot be read, whatever is playing goes on."""
        self._begin_switch()
        self._opening = self._tasks.start(
            lambda _: _measure(path), lambda file: self._switch(file, paused=paused)
        )

    def use_microphone(self, on: bool) -> None:
        self._begin_switch()
        self._switch(None, microphone=on)

    def rewire(self, **choices: Any) -> None:
        self.devices = replace(self.devices, **choices)
        self._start()

    def steer(self, action: str) -> dict[str, Any]:
        """As `voxsieve ctl` does."""
        state = steer(self.engine, action)
        if action != "status":
            self.switched.emit()
        return state

    def set_seen(self, seen: bool) -> None:
        """Unseen, nothing is drawn, and the engine does not work out what would be."""
        self.engine.detail = seen
        self.engine.snapshot()  # what piled up meanwhile is stale
        self._clock.start(FRAME_MS if seen else UNSEEN_MS)

    def close(self) -> None:
        self._clock.stop()
        self.engine.stop()

    def _begin_switch(self) -> None:
        if self._opening:
            self._opening.cancel()
        self.switching.emit()

    def _switch(self, file: OpenFile | None, *, microphone: bool = False, paused: bool = False) -> None:
        self.file, self.on_microphone = file, microphone
        self.engine.paused = paused
        self._start()
        self.source_changed.emit()

    def _start(self) -> None:
        if route := self.devices.route(self.file.path if self.file else None, self.on_microphone):
            self.engine.start(route)
        else:
            self.engine.stop()
        self.switched.emit()

    def _collect(self) -> None:
        if seen := self.engine.detail:
            self.processed.emit(self.engine.snapshot())
        if not seen or self._frames % FRAMES_PER_REPORT == 0:
            self.health = self.engine.health()
            self.reported.emit(self.health)
        self._frames += 1


def _measure(path: Path) -> OpenFile:
    with AudioReader(path) as reader:
        return OpenFile(path.absolute(), reader.frames / reader.samplerate)
