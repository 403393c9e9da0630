"""Slow, obvious float64 solvers, written straight from the paper."""

import numpy as np
from scipy import optimize, special


def cost(W, v, h, penalty):
    return special.kl_div(v, W @ h).sum() + np.sum(penalty * h)


def start(W, v, penalty):
    return renormalised(W, v, W.T @ v, penalty)


def renormalised(W, v, h, penalty):
    return h * v.sum() / ((W.sum(axis=0) + penalty) @ h)


def em(W, v, penalty, iterations):
    h = start(W, v, penalty)
    for _ in range(iterations):
        h = h * (W.T @ (v / (W @ h))) / (W.sum(axis=0) + penalty)
    return h


def dna(W, v, penalty, iterations, M=5):
    c, h, m = W.sum(axis=0) + penalty, start(W, v, penalty), 0
    for _ in range(iterations):
        z = W @ h
        a = W.T @ (v / z) / c - 1
        hb = h * ((W**2).T @ (v / z**2)) / c
        gain = np.where(a < 0, hb / (hb + np.abs(a)), 1 + a / hb)
        newton, plain = renormalised(W, v, h * np.clip(gain, 0.01, 5), penalty), h * (1 + a)
        wins = m >= M or cost(W, v, newton, penalty) <= cost(W, v, plain, penalty)
        h, m = (newton, m + 1) if wins else (plain, 0)
    return h


def minimum(W, v, penalty):
    """By L-BFGS-B, which shares nothing with DNA."""

    def cost_and_slope(h):
        return cost(W, v, h, penalty), W.T @ (1 - v / (W @ h)) + penalty

    options = {"ftol": 1e-15, "gtol": 1e-12, "maxiter": 20_000, "maxfun": 50_000}
    bounds = [(1e-13, None)] * W.shape[1]
    return optimize.minimize(
        cost_and_slope, em(W, v, penalty, 50), jac=True, bounds=bounds, options=options
    ).fun
