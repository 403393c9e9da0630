"""Non-negative sparse coding under the Kullback-Leibler divergence. Knows nothing of audio."""

from voxsieve.solver.batch import ConvergenceWarning, Solution, solve

__all__ = ["ConvergenceWarning", "Solution", "solve"]
