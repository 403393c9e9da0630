"""Checks the arguments of `solve` and scales them for the kernels."""

import numpy as np
from numpy.typing import ArrayLike

from voxsieve.solver.jit import kernel

TILE = 64  # a tile of this many atoms is transposed within the cache


def non_negative(name: str, value: ArrayLike, shapes: str, dimensions: tuple[int, ...]) -> np.ndarray:
    if hasattr(value, "toarray"):
        raise ValueError(f"{name} must be dense, not scipy.sparse; pass {name}.toarray()")
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim not in dimensions:
        raise ValueError(f"{name} must have shape {shapes}, not {array.shape}")
    if array.dtype not in (np.float32, np.float64):
        array = array.astype(np.float64)
    low, high = array.min(initial=0), array.max(initial=0)
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    if low < 0:
        raise ValueError(f"{name} must be non-negative, but holds {low}")
    return array


class Problem:
    """W as contiguous rows, scaled so that the kernels' limits hold whatever its units.

    Each atom is divided by its c, so activations are shares of sum(v). Each feature is then divided by its
    peak, which changes the cost only by a constant. One more row, the mean of the others, covers every
    feature that any atom covers, so a fit that starts from it has a finite cost.
    """

    def __init__(self, W: np.ndarray, penalty: np.ndarray) -> None:
        sums = W.sum(axis=0, dtype=np.float64)
        self.used = sums > 0
        self.c = np.where(self.used, sums + penalty, 1)
        self.peaks = np.zeros(len(W))
        _find_peaks(W, 1 / self.c, self.peaks)
        self.covered = self.peaks > 0
        self.peaks[~self.covered] = 1
        self._W, self._rows = W, dict[type, np.ndarray]()

    def rows(self, dtype: type) -> np.ndarray:
        if dtype not in self._rows:
            rows: np.ndarray = np.empty((len(self.c) + 1, len(self.peaks)), dtype)
            _transpose_scaled(self._W, 1 / self.c, 1 / self.peaks, rows)
            rows[-1] = np.einsum("rn->n", rows[:-1], dtype=np.float64) / len(self.c)
            self._rows[dtype] = rows
        return self._rows[dtype]

    def shares(self, V: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors as rows that sum to 1 (or 0), and their sums. Features of no atom are left out."""
        rows = np.multiply(V.T, self.covered, dtype=np.float64, order="C")
        totals = rows.sum(axis=1)
        rows /= np.where(totals > 0, totals, 1)[:, None]
        return rows, totals


@kernel
def _find_peaks(W: np.ndarray, atom_scales: np.ndarray, peaks: np.ndarray) -> None:
    for n in range(len(W)):
        peak = np.int64(0)
        for r in range(W.shape[1]):
            peak = max(
                peak, np.float64(W[n, r] * atom_scales[r]).view(np.int64)
            )  # as integers, it vectorises
        peaks[n] = np.int64(peak).view(np.float64)


@kernel
def _transpose_scaled(
    W: np.ndarray, atom_scales: np.ndarray, feature_scales: np.ndarray, rows: np.ndarray
) -> None:
    features, atoms = W.shape
    for first_atom in range(0, atoms, TILE):
        for first_feature in range(0, features, TILE):
            for r in range(first_atom, min(first_atom + TILE, atoms)):
                for n in range(first_feature, min(first_feature + TILE, features)):
                    share = W[n, r] * atom_scales[r] * feature_scales[n]
                    rows[r, n] = share if share > 1e-25 else 0  # denormals are slow
