"""A whole file at a glance, with the playhead and the selection."""

from pathlib import Path

import numpy as np
from PyQt6.QtCore import QRectF, QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QApplication, QSlider

from voxsieve.app.files.reader import AudioReader
from voxsieve.app.gui import theme
from voxsieve.app.gui.lanes import as_image, waveform
from voxsieve.app.gui.tasks import Task
from voxsieve.app.gui.widgets import described

OUTLINE_COLUMNS = 1000
GLIMPSE_FRAMES = 8192  # read for each column, so that a long file takes no longer than a short one
STEPS_PER_SECOND = 100

Span = tuple[float, float]


def read_outline(path: Path, task: Task) -> np.ndarray:
    """The file's peak level in each column, relative to the highest."""
    peaks = np.zeros(OUTLINE_COLUMNS)
    with AudioReader(path) as reader:
        width = reader.frames / OUTLINE_COLUMNS
        for column in range(OUTLINE_COLUMNS):
            if task.cancelled.is_set():
                break
            reader.seek(int(column * width))
            glimpse = reader.read(min(int(width) + 1, GLIMPSE_FRAMES))
            peaks[column] = np.abs(glimpse).max(initial=0)
    return peaks / (peaks.max() or 1)


class Overview(QSlider):
    """A slider, so that keys and screen readers work on it. A click seeks and a drag selects."""

    sought = pyqtSignal(float)
    selected = pyqtSignal(float, float)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        described(self, "Position", "Click to seek, drag to select. Arrow keys move by a second.")
        self.setFixedHeight(34)
        self.setSingleStep(STEPS_PER_SECOND)
        self.setPageStep(10 * STEPS_PER_SECOND)
        self.valueChanged.connect(lambda steps: self.sought.emit(steps / STEPS_PER_SECOND))
        self._selection: Span | None = None
        self._pressed_at = 0.0
        self._dragged = False
        self.show_outline(np.zeros(1))

    @property
    def seconds(self) -> float:
        return self.value() / STEPS_PER_SECOND

    def show_length(self, seconds: float) -> None:
        with QSignalBlocker(self):
            self.setRange(0, max(1, int(seconds * STEPS_PER_SECOND)))
            self.setValue(0)
        self.show_outline(np.zeros(1))

    def show_outline(self, peaks: np.ndarray) -> None:
        self._pixels = waveform(peaks)
        self.update()

    def show_position(self, seconds: float) -> None:
        with QSignalBlocker(self):
            self.setValue(round(seconds * STEPS_PER_SECOND))

    def show_selection(self, selection: Span | None) -> None:
        self._selection = selection
        self.update()

    def _x_of(self, seconds: float) -> float:
        return seconds * STEPS_PER_SECOND / self.maximum() * self.width()

    def _seconds_at(self, x: float) -> float:
        return min(max(x / self.width(), 0), 1) * self.maximum() / STEPS_PER_SECOND

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self._pressed_at, self._dragged = event.position().x(), False

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        x = event.position().x()
        self._dragged |= abs(x - self._pressed_at) >= QApplication.startDragDistance() / 2
        if self._dragged:
            self.show_selection(
                (self._seconds_at(min(x, self._pressed_at)), self._seconds_at(max(x, self._pressed_at)))
            )

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)
        if self._dragged and self._selection:
            self.selected.emit(*self._selection)
        else:
            self.sought.emit(self._seconds_at(self._pressed_at))

    def paintEvent(self, _: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.rect(), as_image(self._pixels))
            if self._selection:
                left, right = map(self._x_of, self._selection)
                tint = QColor(theme.SPEECH)
                tint.setAlpha(90)
                painter.fillRect(QRectF(left, 0, max(right - left, 2), self.height()), tint)
            painter.fillRect(QRectF(self._x_of(self.seconds) - 1, 0, 2, self.height()), QColor(theme.TEXT))
            if self.hasFocus():
                painter.setPen(QColor(theme.MUTED))
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
