"""Playing a file: pause, seek, and a selection to loop or to learn as noise."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import QDoubleSpinBox, QWidget

from voxsieve.app.files.reader import AudioReader
from voxsieve.app.gui.overview import Overview, Span, read_outline
from voxsieve.app.gui.player import Player
from voxsieve.app.gui.tasks import Task, Tasks
from voxsieve.app.gui.teacher import Teacher
from voxsieve.app.gui.widgets import button, clock, described, flat, label, row
from voxsieve.app.live.model import Capture, Health, State


class Transport(QWidget):
    selection_changed = pyqtSignal()

    def __init__(self, player: Player, tasks: Tasks, teacher: Teacher) -> None:
        super().__init__()
        self._player, self._tasks, self._teacher = player, tasks, teacher
        self.selection: Span | None = None
        self._outlining: Task | None = None
        self._play = button("", "Play or pause (Space)", self.toggle_play, name="Play or pause")
        self._play.setFixedWidth(58)
        self._time = label()
        self._time.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.overview = Overview()
        self.overview.sought.connect(self.seek)
        self.overview.selected.connect(self.select)
        self._start = self._time_box(
            "Selection start", "Where the selection starts; [ puts it at the playhead"
        )
        self._end = self._time_box("Selection end", "Where the selection ends; ] puts it at the playhead")
        self._loop = button("Loop", "Repeat the selection", self._apply_loop, key="L", checkable=True)
        self._mark = button(
            "Mark as noise",
            "Learn the selection, which should hold no speech to keep",
            self._mark_as_noise,
            key="N",
        )
        self._clear = flat(
            button("✕", "Clear the selection", lambda: self.select(0, 0), name="Clear selection")
        )
        self.setLayout(
            layout := row(
                self._play,
                self._time,
                self.overview,
                row(
                    label("Selection ", "muted"),
                    self._start,
                    label("to", "muted"),
                    self._end,
                    self._clear,
                    spacing=3,
                ),
                self._loop,
                self._mark,
            )
        )
        layout.setStretch(2, 1)
        player.source_changed.connect(self._show_file)
        player.reported.connect(self._show_health)

    def _time_box(self, name: str, tip: str) -> QDoubleSpinBox:
        box = described(QDoubleSpinBox(), name, tip)
        box.setSuffix(" s")
        box.setSingleStep(0.1)
        box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        box.setKeyboardTracking(False)
        box.valueChanged.connect(lambda: self.select(self._start.value(), self._end.value()))
        return box

    def toggle_play(self) -> None:
        self.set_paused(not self._player.engine.paused)

    def set_paused(self, paused: bool) -> None:
        self._player.engine.paused = paused
        self._play.setText("Play" if paused else "Pause")

    def seek(self, seconds: float) -> None:
        if self.selection and not self.selection[0] <= seconds < self.selection[1]:
            self._loop.setChecked(False)
            self._apply_loop()
        self._player.engine.seek(seconds)
        self.overview.show_position(seconds)

    def start_selection_here(self) -> None:
        here = self.overview.seconds
        self.select(here, self._end.value() if self._end.value() > here else self._end.maximum())

    def end_selection_here(self) -> None:
        here = self.overview.seconds
        self.select(self._start.value() if self._start.value() < here else 0, here)

    def select(self, start: float, end: float) -> None:
        """There is no selection unless the end is after the start."""
        for box, seconds in ((self._start, start), (self._end, end)):
            with QSignalBlocker(box):
                box.setValue(seconds)
        start, end = self._start.value(), self._end.value()
        self.selection = (start, end) if start < end else None
        self.overview.show_selection(self.selection)
        for control in (self._loop, self._mark, self._clear):
            control.setEnabled(self.selection is not None)
        self._loop.setChecked(self._loop.isChecked() and self.selection is not None)
        self._apply_loop()
        self.selection_changed.emit()

    def repeat(self, span: Span) -> None:
        """Select this stretch, and play it over and over from its start."""
        self._loop.setChecked(True)
        self.select(*span)
        self.seek(self._start.value())
        self.set_paused(False)

    def _apply_loop(self) -> None:
        span = self.selection if self._loop.isChecked() else None
        self._player.engine.loop(span)
        if span and not span[0] <= self.overview.seconds < span[1]:
            self.seek(span[0])

    def _mark_as_noise(self) -> None:
        if self._player.file and self.selection:
            path, (start, end) = self._player.file.path, self.selection
            stretch = partial(_read, path, start, end)
            self._teacher.learn("noise", f"{path.stem[:40]} noise", stretch)

    def _show_file(self) -> None:
        if self._outlining:
            self._outlining.cancel()
        if file := self._player.file:
            self.overview.show_length(file.seconds)
            for box in (self._start, self._end):
                box.setMaximum(file.seconds)
            self._show_time(file.seconds)
            self._time.setFixedWidth(self._time.sizeHint().width() + 8)  # or each second lays the window out
            self._show_time(0)
            self.select(0, 0)
            self.set_paused(self._player.engine.paused)
            self._outlining = self._tasks.start(partial(read_outline, file.path), self.overview.show_outline)

    def _show_health(self, health: Health) -> None:
        if self._player.file and health.state is State.RUNNING:
            self.overview.show_position(health.position)
            self._show_time(health.position)

    def _show_time(self, seconds: float) -> None:
        self._time.setText(f"{clock(seconds)} / {clock(self._end.maximum())}")


def _read(path: Path, start: float, end: float) -> Capture:
    with AudioReader(path) as reader:
        return Capture(reader.excerpt(start, end), reader.samplerate)
