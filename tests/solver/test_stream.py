import numpy as np
import pytest
import reference

from voxsieve.solver import solve, stream
from voxsieve.solver.jit import kernel
from voxsieve.solver.stream import scanner_for
from voxsieve.solver.update import empty_fit

follow = kernel(stream.follow)


def excess_cost_after_a_drift(atoms, newton):
    random = np.random.default_rng(0)
    W = random.gamma(0.5, size=(atoms, 64)).astype(np.float32)
    c, fit, scanner = 1.1 * W.sum(axis=1), empty_fit(W), scanner_for(W)
    fit.size[0] = fit.h[0] = 1
    first, last = random.gamma(4, size=(2, 64))
    for part in np.linspace(0, 1, 60):
        v = first + part * (last - first)
        v /= v.sum()
        follow(W, c, v.astype(np.float32), fit, scanner, 3, newton)
    h = np.zeros(atoms)
    h[fit.atoms[: fit.size[0]]] = fit.h[: fit.size[0]]
    penalty = 0.1 * W.sum(axis=1)
    return reference.cost(W.T, v, h, penalty) - solve(W.T, v, penalty).cost


@pytest.mark.parametrize("atoms", [50, 5000])
def test_three_iterations_keep_up_with_a_drifting_vector_and_dna_does_so_better(atoms):
    dna, em = (excess_cost_after_a_drift(atoms, newton) for newton in (True, False))
    assert dna < 2e-3
    assert dna < em
