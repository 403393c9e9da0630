"""The icon: a voice's bars, whose shape as well as colour tells the mode.

`python -m voxsieve.app.gui.icons assets/icon.png` draws the launcher's anew.
"""

import sys

from PyQt6.QtCore import QLineF, QRectF, Qt
from PyQt6.QtGui import QColor, QIcon, QImage, QPainter, QPen, QPixmap

from voxsieve.app.gui import theme

VOICE, JAGGED, FLAT = [10, 30, 52, 34, 14], [44, 22, 52, 26, 48], [1] * 5  # heights, of 100
LOOKS = {
    "on": (theme.SPEECH, VOICE),
    "muted": (theme.MUTE, VOICE),
    "bypassed": (theme.NOISE, JAGGED),
    "off": (theme.MUTED, FLAT),
    "warning": (theme.ALERT, []),
}


def picture(mode: str, pixels: int) -> QImage:
    colour, heights = LOOKS[mode]
    image = QImage(pixels, pixels, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(pixels / 100, pixels / 100)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(QRectF(2, 2, 96, 96), 22, 22)
        painter.setPen(_pen(theme.WELL, 9))
        for x, height in zip(range(20, 81, 15), heights, strict=False):
            painter.drawLine(QLineF(x, 50 - height / 2, x, 50 + height / 2))
        if mode == "warning":
            painter.setPen(_pen(theme.WELL, 15))
            painter.drawLines([QLineF(50, 22, 50, 55), QLineF(50, 78, 50, 79)])
        if mode == "muted":
            for pen in (_pen(colour, 22), _pen("white", 11)):
                painter.setPen(pen)
                painter.drawLine(QLineF(20, 80, 80, 20))
    return image


def icon(mode: str) -> QIcon:
    return QIcon(QPixmap.fromImage(picture(mode, 128)))


def _pen(colour: str, width: float) -> QPen:
    return QPen(QColor(colour), width, cap=Qt.PenCapStyle.RoundCap)


if __name__ == "__main__":
    sys.exit(not picture("on", 256).save(sys.argv[1]))
