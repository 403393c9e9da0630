"""The pyqtgraph items that the timeline is built from.

At 30 frames a second only pictures are redrawn, each with one call. Whatever holds text is cached.
"""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QFontMetrics, QImage, QPainter
from PyQt6.QtWidgets import QGraphicsItem

from voxsieve.app.gui import theme

SPAN_SECONDS = 6
COLUMNS = 600
SCALE_WIDTH = 46
WAVE_ROWS = 63
# Heights follow the square root of the amplitude, so that quiet noise and loud speech both show.
WAVE_LEVELS = np.linspace(-1, 1, WAVE_ROWS)[:, None] ** 2
WAVE_COLOURS = np.array([QColor(c).rgb() for c in (theme.WELL, theme.INPUT, theme.SPEECH)], np.uint32)

Ticks = list[tuple[float, str]]


def as_image(pixels: np.ndarray) -> QImage:
    """A view of contiguous 0xAARRGGBB pixels, valid while they live."""
    return pg.functions.ndarray_to_qimage(pixels, QImage.Format.Format_RGB32)


def waveform(peaks: np.ndarray, enhanced_peaks: np.ndarray | float = 0) -> np.ndarray:
    """Pixels of the input's outline, with that of the enhanced sound in front."""
    return WAVE_COLOURS[np.where(enhanced_peaks > WAVE_LEVELS, 2, peaks >= WAVE_LEVELS)]


def cached(item: QGraphicsItem) -> None:
    item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)


class Picture(pg.GraphicsWidget):
    """Pixels stretched over a cell of the layout. The first row is the lowest."""

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self._top_down = np.empty((rows, columns), np.uint32)
        self._image = as_image(self._top_down)
        self.pixels = self._top_down[::-1]
        self.setMinimumSize(1, 1)
        self.setPreferredSize(1, 1)
        self.clear()

    def clear(self) -> None:
        self.pixels[:] = QColor(theme.WELL).rgb()

    def paint(self, painter: QPainter, *_: object) -> None:
        # On a high-density screen, smoothing four times the pixels would double the window's CPU time.
        is_coarse = painter.deviceTransform().m11() < 2
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_coarse)
        painter.drawImage(self.rect(), self._image)


class Lane(Picture):
    """A picture of the last seconds, which scrolls to the left."""

    def __init__(self, rows: int, title: str = "") -> None:
        super().__init__(rows, COLUMNS)
        if title:
            Title(title).setParentItem(self)

    def scroll_in(self, columns: np.ndarray) -> None:
        count = columns.shape[1]
        # Sliding the flat array moves each row's oldest pixels to the places that the new ones take.
        flat = self._top_down.reshape(-1)
        flat[:-count] = flat[count:]
        self.pixels[:, -count:] = columns
        self.update()


class Scale(pg.AxisItem):
    """An axis whose ticks are given as places from 0 to 1."""

    def __init__(self, side: str, ticks: Ticks) -> None:
        super().__init__(side, pen=pg.mkPen(None), tickPen=theme.MUTED, textPen=theme.MUTED, maxTickLength=3)
        self.setStyle(tickFont=theme.font(10), hideOverlappingLabels=False, tickTextOffset=3)
        self.setTicks([ticks])
        self.setPreferredSize(1, 1)
        if side != "bottom":
            self.setWidth(SCALE_WIDTH)
        cached(self)

    def boundingRect(self) -> QRectF:
        # pyqtgraph's own reaches into the pictures, so that the axis would be redrawn with each of them.
        along, across = (20, 0) if self.orientation == "bottom" else (0, 8)
        return self.rect().adjusted(-along, -across, along, across)


class Title(pg.GraphicsWidget):
    """A name in the top left corner of a picture."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text
        self.resize(QFontMetrics(theme.font(11)).horizontalAdvance(text) + 10, 15)
        cached(self)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.fillRect(self.rect(), QColor(theme.PANEL))
        painter.setFont(theme.font(11))
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._text)


class Caption(pg.GraphicsWidget):
    """Short text in a cell, which never moves the layout."""

    def __init__(
        self, colour: str, text: str = "", alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignVCenter
    ) -> None:
        super().__init__()
        self._alignment = alignment
        self._colour = QColor(colour)
        self.text = text
        self.setMinimumSize(1, 1)
        self.setPreferredSize(1, 1)
        cached(self)

    def show_text(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setFont(theme.font(11))
        painter.setPen(self._colour)
        painter.drawText(self.rect(), self._alignment, self.text)
