"""What `solve` does to each vector between two scans of the dictionary. Here every c is 1."""

import math
from typing import NamedTuple

import numpy as np

from voxsieve.solver.jit import inner, kernel
from voxsieve.solver.update import (
    TINY,
    Fit,
    admit,
    cost,
    divide,
    dna_step,
    em_step,
    propose,
    reconstruct,
    shortlist,
)

DNA, EM, PAPER = range(3)
ADMIT_EVERY = 3  # iterations; the shortlist is cheap to look through again


class Batch(NamedTuple):
    """One row for each vector."""

    V: np.ndarray
    H: np.ndarray
    Q: np.ndarray
    successes: np.ndarray  # the paper's m
    history: np.ndarray  # cost by iteration; no columns if it is not wanted


@kernel
def advance(
    W: np.ndarray,
    c: np.ndarray,
    batch: Batch,
    pending: np.ndarray,
    scores: np.ndarray,
    fit: Fit,
    candidates: np.ndarray,
    method: int,
    safeguard_steps: int,
    first: int,
    last: int,
) -> None:
    """Run the iterations after `first` up to `last` on the pending vectors, and bring their q up to date."""
    for row, i in enumerate(pending):
        v, dense = batch.V[i], batch.H[i]
        size, absent = 0, len(W) - 1  # the mean atom is never a candidate
        for r in range(len(dense)):
            if dense[r] > 0:
                fit.atoms[size], fit.h[size], dense[r] = r, dense[r], 0
                size, absent = size + 1, absent - (r < len(W) - 1)
        fit.size[0] = size
        reconstruct(W, c, fit)
        listed = shortlist(scores[row], 1.0, candidates) if absent else 0

        for iteration in range(first, last):
            if listed and (iteration - first) % ADMIT_EVERY == 0:
                admit(W, c, v, fit, candidates[:listed])
            if method == DNA:
                dna_step(W, c, v, fit)
            elif method == EM:
                em_step(W, c, v, fit)
            else:
                batch.successes[i] = _paper_step(W, c, v, fit, batch.successes[i], safeguard_steps)
            if batch.history.shape[1]:
                batch.history[i, iteration + 1] = cost(v, fit.z)

        if last > first:
            reconstruct(W, c, fit)
        elif batch.history.shape[1]:
            batch.history[i, last] = cost(v, fit.z)
        divide(v, fit)
        for n in range(len(v)):
            batch.Q[i, n] = fit.q[n]
        for k in range(fit.size[0]):
            dense[fit.atoms[k]] = fit.h[k]


@inner
def _paper_step(W: np.ndarray, c: np.ndarray, v: np.ndarray, fit: Fit, m: int, M: int) -> int:
    """Table 1: the cheaper of the two candidates, until DNA has won M times in a row. Returns the new m."""
    propose(W, c, v, fit, 0.0)
    dna_wins = m >= M or cost(v, fit.z_dna) <= cost(v, fit.z_em)
    h, z = (fit.h_dna, fit.z_dna) if dna_wins else (fit.h_em, fit.z_em)
    for k in range(fit.size[0]):
        fit.h[k] = h[k]
    for n in range(len(v)):
        fit.z[n] = z[n]
    return m + 1 if dna_wins else 0


@kernel
def certify(
    W: np.ndarray, V: np.ndarray, H: np.ndarray, scores: np.ndarray, rounding: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each vector's cost, and the bound log(max W q) on its distance from the minimum, in float64.

    `scores` holds W q in W's precision, whose unit is `rounding`. Only the atoms within its worst error
    of the best are scored again.
    """
    costs, gaps, q = np.empty(len(V)), np.empty(len(V)), np.empty(V.shape[1])
    for i in range(len(V)):
        v, total, size, top = V[i], 0.0, 0, 0.0
        for n in range(len(v)):
            q[n] = 0
        for r in range(len(W)):
            if H[i, r] > 0:
                weight = np.float64(H[i, r])
                total, size = total + weight, size + 1
                for n in range(len(v)):
                    q[n] += weight * W[r, n]
        for n in range(len(v)):
            q[n] /= total
        costs[i] = cost(v, q)
        for n in range(len(v)):
            q[n] = v[n] / (q[n] + TINY)

        for r in range(scores.shape[1]):
            top = max(top, scores[i, r])
        contender, top = top * (1 - 2 * (len(v) + size + 8) * rounding), 1.0
        for r in range(scores.shape[1]):
            if scores[i, r] >= contender:
                dot = 0.0
                for n in range(len(v)):
                    dot += W[r, n] * q[n]
                top = max(top, dot)
        gaps[i] = math.log(top) + 2 * rounding  # W itself was rounded
    return costs, gaps
