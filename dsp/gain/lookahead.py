"""Holds gains back, so that each frame can be judged again by what came after it."""

from collections.abc import Callable

import numpy as np

from voxsieve.dsp.floats import Floats, real
from voxsieve.dsp.spectrum.layout import BANDS

ENOUGH_FRAMES = 50  # of the future; with more look-ahead than this, several frames share each second look


class Recent:
    """The newest rows of a stream that has one for each frame. Its first row stands for those before it."""

    def __init__(self, frames: int) -> None:
        self.frames = frames
        self._rows: Floats | None = None

    def then(self, rows: Floats) -> Floats:
        """Take in new rows. Returns them after the `frames` rows before them."""
        before = rows[:1].repeat(self.frames, axis=0) if self._rows is None else self._rows
        rows = np.concatenate([before, rows])
        self._rows = rows[len(rows) - self.frames :]
        return rows


class Lookahead:
    """Of a fixed number of frames. One thread at a time."""

    def __init__(self, frames: int, reconsider: Callable[[Floats], Floats]) -> None:
        """`reconsider` turns a run of rows, one for each frame, into their gains."""
        self.frames, self._reconsider = frames, reconsider
        self._rows, self._leans, self._presence = Recent(frames), Recent(frames), Recent(frames)
        self._due = np.empty((0, BANDS), real)  # judged already, for the next frames

    def late(self, rows: Floats, leans: Floats, presence: Floats) -> tuple[Floats, Floats, Floats]:
        """The gains of as many frames as there are rows, with their leans and presence, `frames` late."""
        count, rows, stride = len(rows), self._rows.then(rows), max(1, self.frames + 1 - ENOUGH_FRAMES)
        runs = (rows[start : start + self.frames + 1] for start in range(len(self._due), count, stride))
        gains = np.concatenate([self._due, *(self._reconsider(run)[:stride] for run in runs)])
        self._due = gains[count:]
        return gains[:count], self._leans.then(leans)[:count], self._presence.then(presence)[: len(presence)]
