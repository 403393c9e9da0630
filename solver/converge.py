"""Takes a group of vectors to their tolerance, by turns iterating on working sets and scanning all atoms."""

import math
from dataclasses import dataclass

import numpy as np

from voxsieve.solver.problem import Problem
from voxsieve.solver.rounds import DNA, EM, PAPER, Batch, advance, certify
from voxsieve.solver.update import GONE, empty_fit

SHORTLIST = 256  # candidates from each scan
ROUND_ITERATIONS = {DNA: 9, EM: 50, PAPER: 20}  # between scans; only the default needs them to find atoms
STALL_ROUNDS, STALL_SCORE = 3, 1.002  # no progress for so long, this near the minimum, is down to rounding


@dataclass(frozen=True)
class Plan:
    method: int
    max_iter: int
    tol: float
    history: bool
    safeguard_steps: int


def converge(
    problem: Problem, shares: np.ndarray, init: np.ndarray | None, plan: Plan
) -> tuple[Batch, np.ndarray, np.ndarray, np.ndarray]:
    """Returns the batch, and its costs, gaps and iterations."""
    costs, gaps, best = np.zeros(len(shares)), np.zeros(len(shares)), np.full(len(shares), np.inf)
    iterations, idle_rounds = np.zeros((2, len(shares)), int)
    batch, candidates = _start(problem, shares, init, plan), np.empty(SHORTLIST, np.uint32)
    pending = np.flatnonzero(shares.any(axis=1))
    scores, first, last = np.empty((len(pending), 0), np.float32), 0, 0
    for dtype in np.float32, np.float64:
        if not len(pending):
            break
        W, scores = problem.rows(dtype), scores.astype(dtype)
        c, fit = np.ones(len(W), dtype), empty_fit(W)
        batch = batch._replace(
            V=shares.astype(dtype), H=batch.H.astype(dtype, copy=False), Q=batch.Q.astype(dtype)
        )
        while len(pending):
            advance(
                W, c, batch, pending, scores, fit, candidates, plan.method, plan.safeguard_steps, first, last
            )
            scores = batch.Q[pending] @ W[:-1].T
            top = scores.max(axis=1)
            idle_rounds[pending] = (idle_rounds[pending] + 1) * ((best[pending] <= top) & (top < STALL_SCORE))
            best[pending] = np.minimum(best[pending], top)
            done = (top <= math.exp(min(plan.tol, 50))) | (last == plan.max_iter)
            if done.any():
                ready, rounding = pending[done], float(np.finfo(dtype).eps)
                costs[ready], gaps[ready] = certify(W, shares[ready], batch.H[ready], scores[done], rounding)
                iterations[ready] = last
                batch.history[ready, last:] = batch.history[ready, last : last + 1]
                done[done] = (gaps[ready] <= plan.tol) | (last == plan.max_iter)
                pending, scores = pending[~done], scores[~done]
            first, last = last, min(last + ROUND_ITERATIONS[plan.method], plan.max_iter)
            if dtype is np.float32 and plan.tol and np.all(idle_rounds[pending] >= STALL_ROUNDS):
                break
    return batch, costs, gaps, iterations


def _start(problem: Problem, shares: np.ndarray, init: np.ndarray | None, plan: Plan) -> Batch:
    W = problem.rows(np.float32)
    H = np.zeros((len(shares), len(W)), np.float32)
    if init is None and plan.method == DNA:
        H[:, -1] = 1
    else:
        c = problem.c / problem.c.max()
        if init is None:  # the paper's start, W^T v
            start = (shares * (problem.peaks / problem.peaks.max())).astype(np.float32) @ W[:-1].T * c**2
        else:
            start = init.T * c
        start /= np.maximum(start.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        H[:, :-1] = np.where(start > GONE, start, 0)
        H[:, -1] = 1e-3 * ((GONE * shares > H @ W).any(axis=1))
    history = np.zeros((len(shares), plan.max_iter + 1 if plan.history else 0))
    return Batch(shares, H, np.zeros_like(shares), np.zeros(len(shares), np.int64), history)
