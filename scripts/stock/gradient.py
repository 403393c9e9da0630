"""How the error of one frame's separation depends on the atoms, their prices and the mask's weights.

The activations are treated as the minimum of eq. 1, and differentiated through its optimality condition
W q = c, as in bilevel optimisation.
"""

from typing import NamedTuple

import numpy as np

from stock.error import Truth, measure
from voxsieve.dsp import Settings
from voxsieve.dsp import mask as terms
from voxsieve.dsp.atoms import Atoms
from voxsieve.dsp.frame import NOISE_KINDS, Memory
from voxsieve.dsp.layout import BANDS, OUTPUT_FRAMES
from voxsieve.dsp.limits import real
from voxsieve.dsp.mask import LEAK, PER_OCTAVE, Mask
from voxsieve.solver.jit import kernel
from voxsieve.solver.update import Fit, divide

LEAST_GAIN = real(10 ** (-Settings().strength_db / 20))
DAMPING = 0.02  # a few iterations do not reach the minimum, so activations respond less than it would


class Gradient(NamedTuple):
    """With respect to the logarithms of all but the mask's weights."""

    W: np.ndarray
    outputs: np.ndarray
    prices: np.ndarray
    weights: np.ndarray
    mask_linear: np.ndarray
    mask_quadratic: np.ndarray


def zero_gradient(atoms: Atoms) -> Gradient:
    return Gradient(*(np.zeros(getattr(atoms, name).shape, real) for name in Gradient._fields))


@kernel
def _slopes(above: real, below: real) -> tuple[real, real]:
    """Of `log_ratio`."""
    up = real(1.4427) * PER_OCTAVE / (above + LEAK * below + real(1e-9))
    down = real(1.4427) * PER_OCTAVE / (below + LEAK * above + real(1e-9))
    return up - LEAK * down, LEAK * up - down


@kernel
def through_mask(
    atoms: Atoms, mask: Mask, truth: Truth, frame: int, age: int, gradient: Gradient, by_parts: np.ndarray
) -> float:
    """Put the gradient with respect to that frame's S and N into `by_parts`, and return its error."""
    stage = terms.LATE if age else terms.LIVE
    x, gains, mel, by_odds = mask.terms[stage], mask.gains[stage], mask.mels[age], np.empty(BANDS, real)
    error = sum(measure(truth, frame - age, mel, LEAST_GAIN + (real(1) - LEAST_GAIN) * gains, by_odds))
    by_odds *= gains * (real(1) - gains) + real(1e-3)
    by_linear = x * by_odds
    gradient.mask_linear[stage] += by_linear
    gradient.mask_quadratic[stage] += by_linear @ x.T

    quadratic = atoms.mask_quadratic[stage]
    by_terms = (atoms.mask_linear[stage] + (quadratic + quadratic.T) @ x) * by_odds
    speech, noise, weights, lasting = (
        mask.parts[0, age],
        mask.parts[1, age],
        atoms.weights[:BANDS],
        mask.lasting[stage],
    )
    by_overall, on_overall = (
        by_terms[terms.SPEECH_OVER_NOISE_OVERALL].sum(),
        _slopes(speech @ weights, noise @ weights),
    )
    for band in range(BANDS):
        by_term = by_terms[:, band]
        on_ratio, on_lasting = _slopes(speech[band], noise[band]), _slopes(lasting[0, band], lasting[1, band])
        for side in range(2):
            # A change that lasts reaches the smoothed S and N in full, and one frame's only in part.
            by_parts[side, age, band] = (
                by_term[terms.SPEECH_OVER_NOISE] * on_ratio[side]
                + by_term[terms.SPEECH_OVER_NOISE_LASTING] * on_lasting[side] * real(0.6)
                + by_overall * on_overall[side] * weights[band]
            )
        on_sum, on_triple = _slopes(mel[band] + noise[band], real(3) * noise[band])
        by_parts[0, age, band] += by_term[terms.SPEECH_OVER_INPUT] * _slopes(speech[band], mel[band])[0]
        by_parts[1, age, band] += by_term[terms.INPUT_OVER_NOISE] * (on_sum + real(3) * on_triple)
    return error


@kernel
def through_fit(atoms: Atoms, fit: Fit, memory: Memory, by_parts: np.ndarray, gradient: Gradient) -> None:
    W, outputs, v, size = atoms.W, atoms.outputs, memory.v, fit.size[0]
    by_side = by_parts.reshape(2, OUTPUT_FRAMES * BANDS) * memory.total[0]
    divide(v, fit)
    root = np.sqrt(fit.q_over_z)
    scaled, by_h = np.empty((size, len(v)), real), np.empty(size)
    for k in range(size):
        r, h, total = fit.atoms[k], fit.h[k], real(0)
        side = np.uint8(atoms.kinds[r] >= NOISE_KINDS)
        for n in range(outputs.shape[1]):
            slope = by_side[side, n] * outputs[r, n]
            total += slope
            gradient.outputs[r, n] += h * slope
        by_h[k] = total
        for n in range(len(v)):
            scaled[k, n] = W[r, n] * root[n]

    hessian = (scaled @ scaled.T).astype(np.float64)
    for k in range(size):
        hessian[k, k] = 1.0001 * hessian[k, k] + DAMPING * memory.c[fit.atoms[k]] / fit.h[k] + 1e-9
    response = np.linalg.solve(hessian, by_h).astype(real)
    pull = (response @ scaled) * root  # W^T response, times v / z^2

    for n in range(len(v)):
        gradient.weights[n] += pull[n] * fit.z[n]
    for k in range(size):
        r, total = fit.atoms[k], real(1e-12)
        for n in range(len(v)):
            total += W[r, n]
        price, h, beta = memory.c[r] / total, fit.h[k], response[k]
        gradient.prices[r] -= beta * memory.c[r]
        for n in range(len(v)):
            slope = -W[r, n] * (beta * (price - fit.q[n]) + h * pull[n])
            gradient.W[r, n] += slope
            gradient.weights[n] += slope
