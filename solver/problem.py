"""Checks the arguments of `solve` and scales them for the kernels."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from voxsieve.solver.jit import kernel

TILE = 64  # a tile of this many atoms is transposed within the cache


def non_negative(name: str, value: ArrayLike, shapes: str, dimensions: tuple[int, ...]) -> np.ndarray:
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
    """W as contiguous rows, each divided by its c, so that activations are shares of sum(v).

    One more row, the mean of the others, covers every feature that any atom covers. A fit that starts
    from it has a finite cost however few atoms it holds.
    """

    def __init__(self, W: np.ndarray, penalty: np.ndarray, dtype: DTypeLike) -> None:
        features, atoms = W.shape
        self.c = W.sum(axis=0, dtype=np.float64) + penalty
        self.c[self.c == 0] = 1  # an empty atom, whose activation stays 0
        self.rows = np.empty((atoms + 1, features), dtype)
        _transpose_scaled(W, 1 / self.c, self.rows)
        self.rows[atoms] = np.einsum("rn->n", self.rows[:atoms], dtype=np.float64) / atoms
        self.covered = self.rows[atoms] > 0

    def shares(self, V: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors as rows that sum to 1 (or 0), and their sums. Features of no atom are left out."""
        rows = np.multiply(V.T, self.covered, dtype=np.float64, order="C")
        totals = rows.sum(axis=1)
        rows /= np.where(totals > 0, totals, 1)[:, None]
        return rows, totals


@kernel
def _transpose_scaled(W: np.ndarray, scales: np.ndarray, rows: np.ndarray) -> None:
    features, atoms = W.shape
    for first_atom in range(0, atoms, TILE):
        for first_feature in range(0, features, TILE):
            for r in range(first_atom, min(first_atom + TILE, atoms)):
                for n in range(first_feature, min(first_feature + TILE, features)):
                    share = W[n, r] * scales[r]
                    rows[r, n] = share if share > 1e-30 else 0  # denormals are slow
