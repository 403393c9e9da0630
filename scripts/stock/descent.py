"""Turns noisy gradients into steps."""

import numpy as np

from voxsieve.dsp.layout import BANDS, MASK_STAGES, MASK_TERMS
from voxsieve.dsp.limits import real
from voxsieve.solver.jit import kernel

LINEAR_RATE, QUADRATIC_RATE = 0.002, 0.0003
# Shares the gradient of a mask term between neighbouring bands, which should behave alike.
NEIGHBOURS = (np.exp(-np.abs(np.subtract.outer(np.arange(BANDS), np.arange(BANDS))) / 3) + 0.05).astype(real)


class Adam:
    """For one array, over a set number of steps: a short ramp up, then down to zero over the second half."""

    def __init__(self, rate: float, steps: int) -> None:
        self._rate, self._steps, self._taken = rate, steps, 0

    def step(self, gradient: np.ndarray) -> np.ndarray:
        """Overwrites a contiguous float32 gradient with the step to take."""
        if not self._taken:
            self._mean, self._square = np.zeros((2, gradient.size), real)
        self._taken += 1
        pace = np.sqrt(1 - 0.995**self._taken) * min(1, self._taken / 20, 2 * (1 - self._taken / self._steps))
        _adam(gradient.ravel(), self._mean, self._square, real(self._rate * pace))
        return gradient


@kernel
def _adam(gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, rate: real) -> None:
    for i in range(len(gradient)):
        mean[i] += real(0.1) * (gradient[i] + real(1e-20) - mean[i])
        square[i] += real(0.005) * (gradient[i] ** 2 + real(1e-18) - square[i])
        gradient[i] = -rate * mean[i] / np.sqrt(square[i])


class MaskDescent:
    """The mask's terms are strongly correlated, so Adam works on whitened ones."""

    def __init__(self, linear: np.ndarray, quadratic: np.ndarray, steps: int) -> None:
        self._linear, self._quadratic = linear, quadratic
        self._adams = Adam(LINEAR_RATE, steps), Adam(QUADRATIC_RATE, steps)
        self._moments, self._seen = np.zeros((MASK_STAGES, MASK_TERMS, MASK_TERMS)), 0

    def step(self, terms: np.ndarray, by_linear: np.ndarray, by_quadratic: np.ndarray) -> None:
        """`terms` is any one frame's."""
        self._seen += 1
        self._moments += max(0.003, 1 / self._seen) * (terms @ terms.mT / BANDS - self._moments)
        if self._seen % 50 == 1:
            values, vectors = np.linalg.eigh(self._moments + (0.03 + 3 / self._seen) * np.eye(MASK_TERMS))
            self._whiten = (vectors / np.sqrt(values)[:, None] @ vectors.mT).astype(real)
        whiten = self._whiten
        self._linear += whiten @ self._adams[0].step(whiten @ by_linear @ NEIGHBOURS)
        self._quadratic += whiten @ self._adams[1].step(whiten @ by_quadratic @ whiten) @ whiten
        by_linear[:] = by_quadratic[:] = 0


class AtomDescent:
    """Multiplies (atoms, rows * bands) pictures. Broad changes of shape stand out of the noise sooner than
    detail does, so they get steps of their own."""

    def __init__(self, rows: int, detail_rate: float, broad_rate: float, steps: int) -> None:
        self._detail, self._broad = Adam(detail_rate, steps), Adam(broad_rate, steps)
        self._shapes = np.hstack(
            [np.kron(_hats(rows, 2), _hats(BANDS, 7)), np.ones((rows * BANDS, 1))]
        ).astype(real)

    def step(self, pictures: np.ndarray, gradient: np.ndarray, column_steps: np.ndarray) -> None:
        broad = self._broad.step(gradient[:, : len(self._shapes)] @ self._shapes) @ self._shapes.T
        _multiply(pictures, self._detail.step(gradient), broad, column_steps)
        gradient[:] = 0


def _hats(length: int, count: int) -> np.ndarray:
    peaks = np.linspace(0, length - 1, count)
    return np.transpose([np.interp(np.arange(length), peaks, peak) for peak in np.eye(count)])


@kernel
def _multiply(pictures: np.ndarray, detail: np.ndarray, broad: np.ndarray, columns: np.ndarray) -> None:
    for r in range(len(pictures)):
        for n in range(broad.shape[1]):
            step = detail[r, n] + broad[r, n] + columns[n]
            pictures[r, n] = max(pictures[r, n] * (real(1) + step + step * step / real(2)), real(1e-8))
