"""The picture of a cleaned file: before, after and the activations. Its memory does not grow with length."""

from typing import BinaryIO

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from voxsieve.app.colours import KIND_COLOURS
from voxsieve.dsp import Kind

MAX_COLUMNS = 1200
WINDOW_SECONDS = 0.032
ACTIVATION_SECONDS = 0.1  # the step at which `enhance_blocks` reports them
ROWS_PER_KIND = 32
RANGE_DB = 80


class _Strip:
    """Averages a known number of steps, as they come, into at most MAX_COLUMNS columns."""

    def __init__(self, steps: int, rows: int) -> None:
        self._steps = max(steps, 1)
        self._sums = np.zeros((min(self._steps, MAX_COLUMNS), rows))
        self._counts = np.zeros(len(self._sums))
        self._seen = 0

    def add(self, values: np.ndarray) -> None:
        steps = np.minimum(self._seen + np.arange(len(values)), self._steps - 1)
        columns = steps * len(self._sums) // self._steps
        np.add.at(self._sums, columns, values.astype(np.float64))
        np.add.at(self._counts, columns, 1)
        self._seen += len(values)

    def picture(self) -> np.ndarray:
        return self._sums.T / np.maximum(self._counts, 1)


class _Spectrogram:
    def __init__(self, frames: int, samplerate: int) -> None:
        self._window = np.hanning(2 * round(WINDOW_SECONDS * samplerate / 2)).astype(np.float32)
        width = len(self._window)
        self._hop = int(np.clip(frames // MAX_COLUMNS, width // 8, width))
        self._strip = _Strip((frames - width // 2) // self._hop + 1, width // 2 + 1)
        self._held: np.ndarray | None = None

    def add(self, block: np.ndarray) -> None:
        width = len(self._window)
        held = np.zeros((width // 2, block.shape[1])) if self._held is None else self._held
        audio = np.concatenate([held, block], dtype=np.float32)
        count = max(0, (len(audio) - width) // self._hop + 1)
        if count:
            windows = sliding_window_view(audio, width, axis=0)[:: self._hop] * self._window
            amplitudes = np.abs(np.fft.rfft(windows)) * (2 / self._window.sum())
            self._strip.add(np.square(amplitudes).mean(axis=1))
        self._held = audio[count * self._hop :]

    def decibels(self) -> np.ndarray:
        return 10 * np.log10(self._strip.picture() + 1e-20)


class Plot:
    def __init__(self, frames: int, samplerate: int) -> None:
        self._seconds = max(frames, 1) / samplerate
        self._samplerate = samplerate
        self._before, self._after = _Spectrogram(frames, samplerate), _Spectrogram(frames, samplerate)
        self._activations = _Strip(round(self._seconds / ACTIVATION_SECONDS), len(Kind) * ROWS_PER_KIND)
        self._kinds: set[int] = set()

    def add_audio(self, before: np.ndarray, after: np.ndarray) -> None:
        self._before.add(before)
        self._after.add(after)

    def add_activations(self, activations: np.ndarray, kinds: np.ndarray) -> None:
        """Each kind's atoms share its rows, and each step is scaled to sum to one."""
        rows = np.zeros((len(activations), len(Kind), ROWS_PER_KIND))
        for index, kind in enumerate(Kind):
            if len(atoms := np.flatnonzero(kinds == kind)):
                self._kinds.add(kind)
                starts = np.arange(ROWS_PER_KIND) * len(atoms) // ROWS_PER_KIND
                rows[:, index] = np.add.reduceat(activations[:, atoms], starts, axis=1)
        rows /= activations.sum(axis=1)[:, None, None] + 1e-30
        self._activations.add(rows.reshape(len(rows), len(Kind) * ROWS_PER_KIND))

    def save(self, file: BinaryIO) -> None:
        figure = Figure(figsize=(14, 9), layout="constrained")
        before_axes, after_axes, activation_axes = figure.subplots(3, sharex=True)

        before, after = self._before.decibels(), self._after.decibels()
        top_db = max(before.max(), -RANGE_DB)
        for axes, name, decibels in [(before_axes, "Before", before), (after_axes, "After", after)]:
            image = axes.imshow(
                decibels,
                cmap="inferno",
                vmin=top_db - RANGE_DB,
                vmax=top_db,
                origin="lower",
                aspect="auto",
                extent=(0, self._seconds, 0, self._samplerate / 2000),
            )
            axes.set(title=name, ylabel="frequency (kHz)")
        figure.colorbar(
            image, ax=[before_axes, after_axes], label="level (dB full scale)", pad=0.01, aspect=40
        )

        shares = self._activations.picture().reshape(len(Kind), ROWS_PER_KIND, -1)
        brightness = np.sqrt(np.minimum(shares / (np.quantile(shares, 0.995) + 1e-9), 1))
        shown = {kind: brightness[index] for index, kind in enumerate(Kind) if kind in self._kinds}
        for place, (kind, rows) in enumerate(shown.items()):
            colours = rows[..., None] * to_rgb(KIND_COLOURS[kind])
            activation_axes.imshow(
                colours, aspect="auto", interpolation="nearest", extent=(0, self._seconds, place + 1, place)
            )
            activation_axes.axhline(place, color="white", linewidth=0.8)
        activation_axes.set_yticks(np.arange(len(shown)) + 0.5, [kind.label for kind in shown])
        activation_axes.set(
            title="Activations: each exemplar's share of the sound",
            xlabel="time (s)",
            ylim=(max(len(shown), 1), 0),
        )
        figure.savefig(file, format="png", dpi=100)
