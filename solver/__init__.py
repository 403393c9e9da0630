"""Non-negative sparse coding under the Kullback-Leibler divergence. Knows nothing of audio."""

from voxsieve.solver.batch import Solution, solve

__all__ = ["Solution", "solve"]
