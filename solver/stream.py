"""A fit that follows a changing vector: a warm start, a coarse scan for new atoms, a few iterations."""

from typing import NamedTuple

import numpy as np

from voxsieve.solver.jit import kernel
from voxsieve.solver.update import Fit, admit, divide, dna_step, em_step, reconstruct, shortlist

SHORTLIST = 32  # candidates from each scan
SCAN_ATOMS = 2048  # scanned for each vector; a larger dictionary takes turns
RESIDUAL_LIMIT = 8.0  # q - 1 is clipped here for the scan


class Scanner(NamedTuple):
    """An 8-bit copy of W. It only nominates atoms, which are then judged at full precision."""

    levels: np.ndarray  # (R, N) uint8
    steps: np.ndarray  # (R,) the value of one level
    sums: np.ndarray  # (R,) of W's rows
    residual: np.ndarray
    scores: np.ndarray
    candidates: np.ndarray
    turn: np.ndarray


def scanner_for(W: np.ndarray) -> Scanner:
    R, N = W.shape
    steps, sums, scores = np.zeros((3, R), np.float32)
    candidates = np.zeros(SHORTLIST, np.uint32)
    scanner = Scanner(
        np.zeros((R, N), np.uint8),
        steps,
        sums,
        np.zeros(N, np.int16),
        scores,
        candidates,
        np.zeros(1, np.int64),
    )
    sketch(W, scanner, 0, R)
    return scanner


@kernel
def sketch(W: np.ndarray, scanner: Scanner, first: int, last: int) -> None:
    """Copy a range of W's rows into the scanner."""
    levels = scanner.levels
    for r in range(first, last):
        total, peak = np.float32(0), 0
        bits = W[r].view(np.int32)  # non-negative floats sort as integers, whose maximum vectorises
        for n in range(W.shape[1]):
            total += W[r, n]
            peak = max(peak, bits[n])
        step = max(np.int32(peak).view(np.float32), np.float32(1e-30)) / np.float32(255)
        for n in range(W.shape[1]):
            levels[r, n] = np.int32(W[r, n] / step + np.float32(0.5))
        scanner.steps[r], scanner.sums[r] = step, total


@kernel
def scan(c: np.ndarray, q: np.ndarray, scanner: Scanner) -> int:
    """Nominate atoms whose W q / c is over 1 in `scanner.candidates`, and return how many."""
    levels, steps, sums, residual, scores, candidates, turn = scanner
    R, N = levels.shape
    unit = np.float32(min(2**15 - 1, 2**31 // (256 * N)) / RESIDUAL_LIMIT)  # so that no sum overflows
    for n in range(N):
        residual[n] = np.int32(min(q[n] - np.float32(1), np.float32(RESIDUAL_LIMIT)) * unit)

    # Counting turns down crosses the path of consecutive exemplars, which move up by one.
    stride = (R + SCAN_ATOMS - 1) // SCAN_ATOMS
    first = turn[0] = (turn[0] + stride - 1) % stride
    count = (R - first + stride - 1) // stride
    for i in range(count):
        r = np.uint64(first + i * stride)
        dot = np.int32(0)
        for n in range(N):
            dot = np.int32(dot + np.int32(levels[r, n]) * np.int32(residual[n]))
        scores[i] = (np.float32(dot) * steps[r] / unit + sums[r]) / c[r]
    listed = shortlist(scores[:count], 1.0, candidates)
    for i in range(listed):
        candidates[i] = first + candidates[i] * stride
    return listed


@kernel
def follow(
    W: np.ndarray, c: np.ndarray, v: np.ndarray, fit: Fit, scanner: Scanner, iterations: int, newton: bool
) -> None:
    """Carry a non-empty `fit` on to a new v that sums to 1, by DNA or else EM."""
    reconstruct(W, c, fit)
    for iteration in range(iterations):
        # One step first lets the old atoms settle, so that the scan sees what they cannot explain.
        if iteration % 4 == min(1, iterations - 1):
            divide(v, fit)
            admit(W, c, v, fit, scanner.candidates[: scan(c, fit.q, scanner)])
        if newton:
            dna_step(W, c, v, fit)
        else:
            em_step(W, c, v, fit)
