"""`solve`: many vectors against one dictionary, to a proven accuracy."""

import contextlib
import functools
import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from voxsieve.solver.problem import Problem, non_negative
from voxsieve.solver.rounds import DNA, EM, PAPER, Batch, advance, certify
from voxsieve.solver.update import GONE, empty_fit

METHODS = {"dna": DNA, "em": EM, "paper": PAPER}
FLOAT32_TOL = 1e-5  # the tightest gap that float32 reliably reaches
SHORTLIST = 256  # candidates from each scan
ROUND_ITERATIONS = {DNA: 9, EM: 50, PAPER: 20}  # between scans; only the default needs them to find atoms
GROUP_VECTORS = 192  # scanned together: enough for a matrix product at full speed
THREAD_WORK = 2_000_000  # the least N * R * K that repays starting a thread


@dataclass(frozen=True)
class Solution:
    """All per vector; with V of shape (N,), the K axis is left out."""

    activations: np.ndarray  # (R, K)
    cost: np.ndarray  # (K,)
    gap: np.ndarray  # (K,); cost - minimum <= gap
    iterations: np.ndarray  # (K,)
    history: np.ndarray | None  # (most iterations + 1, K): the cost at the start and after each iteration


@dataclass(frozen=True)
class _Plan:
    method: int
    max_iter: int
    tol: float
    history: bool
    safeguard_steps: int


def solve(
    W: ArrayLike,
    V: ArrayLike,
    penalty: ArrayLike = 0.0,
    *,
    method: str = "dna",
    init: ArrayLike | None = None,
    max_iter: int = 1000,
    tol: float = 1e-4,
    history: bool = False,
    threads: int | None = None,
    safeguard_steps: int = 5,
) -> Solution:
    """For each column v of V, minimise over h >= 0, with z = W h:

        sum(v log(v / z) - v + z) + sum(penalty * h)

    W is (N, R); V is (N,) or (N, K); penalty is a scalar or (R,); init, a warm start, is (R,) or (R, K).
    A feature in which all of W is zero can never be fitted, and is left out of the cost.

    method: "dna" (fastest), "em", or "paper" for the published DNA, whose M is `safeguard_steps`.
    tol: a vector is done once gap <= tol * sum(v). Between 0 and 1e-5 the work is done in float64.
    history: also return the cost after every iteration.
    threads: the most cores to use; all by default.
    """
    W = non_negative("W", W, "(N, R)", (2,))
    V = non_negative("V", V, "(N,) or (N, K)", (1, 2))
    penalty = non_negative("penalty", penalty, "() or (R,)", (0, 1))
    features, atoms = W.shape
    if not W.size:
        raise ValueError(f"W must have at least one row and one column, not shape {W.shape}")
    if len(V) != features:
        raise ValueError(f"V must have as many rows as W ({features}), not shape {V.shape}")
    if penalty.shape not in ((), (atoms,)):
        raise ValueError(f"penalty must be a scalar or have shape ({atoms},), not {penalty.shape}")
    if init is not None:
        init = non_negative("init", init, "(R,) or (R, K)", (1, 2))
        if init.shape not in ((atoms,), (atoms, *V.shape[1:])):
            raise ValueError(f"init must have shape {(atoms, *V.shape[1:])}, not {init.shape}")
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if not (isinstance(tol, Real) and 0 <= tol < math.inf):
        raise ValueError(f"tol must be a number from 0 up, not {tol!r}")
    threads = (os.cpu_count() or 1) if threads is None else threads
    for name, count, least in (
        ("max_iter", max_iter, 0),
        ("safeguard_steps", safeguard_steps, 0),
        ("threads", threads, 1),
    ):
        if not (isinstance(count, Integral) and count >= least):
            raise ValueError(f"{name} must be a whole number from {least} up, not {count!r}")

    problem = Problem(W, penalty, np.float64 if 0 < tol < FLOAT32_TOL else np.float32)
    plan = _Plan(METHODS[method], int(max_iter), tol, history, int(safeguard_steps))
    columns = V.reshape(features, -1)
    starts = None if init is None else np.broadcast_to(init.reshape(atoms, -1), (atoms, columns.shape[1]))
    solution = _solve_in_groups(problem, columns, starts, plan, threads)
    if V.ndim == 2:
        return solution
    return Solution(*(None if part is None else part.T[0] for part in vars(solution).values()))


def _solve_in_groups(
    problem: Problem, V: np.ndarray, init: np.ndarray | None, plan: _Plan, threads: int
) -> Solution:
    vectors = V.shape[1]
    workers = max(1, min(threads, vectors, problem.rows.size * vectors // THREAD_WORK))
    groups = workers * math.ceil(vectors / (workers * GROUP_VECTORS))
    activations = np.zeros((vectors, len(problem.c)))
    costs, gaps, iterations = np.zeros(vectors), np.zeros(vectors), np.zeros(vectors, int)
    history = np.zeros((vectors, plan.max_iter + 1 if plan.history else 0))

    def solve_group(group: int) -> None:
        own = slice(group, None, groups)  # interleaved, as neighbouring vectors are equally hard
        shares, totals = problem.shares(V[:, own])
        batch = _start(problem, shares, None if init is None else init[:, own], plan)
        unit_costs, unit_gaps, iterations[own] = _converge(problem.rows, shares, batch, plan)
        costs[own], gaps[own], history[own] = (
            unit_costs * totals,
            unit_gaps * totals,
            batch.history * totals[:, None],
        )
        # The mean atom's share goes back to the atoms that it is the mean of.
        found = np.add(batch.H[:, :-1], batch.H[:, -1:] / len(problem.c), out=activations[own])
        found *= (totals / np.maximum(found.sum(axis=1), GONE))[:, None]
        found *= problem.rows[:-1].any(axis=1) / problem.c if batch.H[:, -1].any() else 1 / problem.c

    with contextlib.ExitStack() as stack:
        stack.enter_context(_libraries().limit(limits=max(1, threads // workers), user_api="blas"))
        each = stack.enter_context(ThreadPoolExecutor(workers)).map if workers > 1 else map
        list(each(solve_group, range(groups)))
    trace = history.T[: iterations.max(initial=0) + 1] if plan.history else None
    return Solution(activations.T, costs, gaps, iterations, trace)


def _start(problem: Problem, shares: np.ndarray, init: np.ndarray | None, plan: _Plan) -> Batch:
    W = problem.rows
    V = shares.astype(W.dtype)
    H = np.zeros((len(V), len(W)), W.dtype)
    if init is not None or plan.method != DNA:
        start = init.T * problem.c if init is not None else V @ W[:-1].T * problem.c**2  # W^T v
        start /= np.maximum(start.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        H[:, :-1] = np.where(start > GONE, start, 0)
        H[:, -1] = 1e-3 * ((H @ W == 0) & (V > 0)).any(axis=1)
    else:
        H[:, -1] = 1
    history = np.zeros((len(V), plan.max_iter + 1 if plan.history else 0))
    return Batch(V, H, np.empty_like(V), np.zeros(len(V), np.int64), history)


def _converge(
    W: np.ndarray, shares: np.ndarray, batch: Batch, plan: _Plan
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Alternate between iterating on working sets and scanning all atoms. Returns costs, gaps, iterations."""
    costs, gaps, iterations = np.zeros(len(shares)), np.zeros(len(shares)), np.zeros(len(shares), int)
    c, fit, candidates = np.ones(len(W), W.dtype), empty_fit(W), np.empty(SHORTLIST, np.uint32)
    rounding = float(np.finfo(W.dtype).eps)
    pending = np.flatnonzero(shares.any(axis=1))
    scores = np.empty((len(pending), 0), W.dtype)
    first = last = 0
    while len(pending):
        advance(W, c, batch, pending, scores, fit, candidates, plan.method, plan.safeguard_steps, first, last)
        scores = batch.Q[pending] @ W[:-1].T
        done = (scores.max(axis=1) <= math.exp(min(plan.tol, 50))) | (last == plan.max_iter)
        if done.any():
            ready = pending[done]
            costs[ready], gaps[ready] = certify(W, shares[ready], batch.H[ready], scores[done], rounding)
            iterations[ready] = last
            batch.history[ready, last:] = batch.history[ready, last : last + 1]
            done[done] = (gaps[ready] <= plan.tol) | (last == plan.max_iter)
            pending, scores = pending[~done], scores[~done]
        first, last = last, min(last + ROUND_ITERATIONS[plan.method], plan.max_iter)
    return costs, gaps, iterations


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
