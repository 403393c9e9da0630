"""How the error of one frame's separation depends on the atoms, their prices and the mask's weights.

The activations are treated as the minimum of eq. 1, and differentiated through its optimality condition
W q = c, as in bilevel optimisation.
"""

from typing import NamedTuple

import numpy as np

from voxsieve.dsp import mask as terms
from voxsieve.dsp.atoms import Atoms
from voxsieve.dsp.layout import BANDS, MASK_TERMS, OUTPUT_FRAMES
from voxsieve.dsp.mask import LEAK, Mask
from voxsieve.dsp.separator import NOISE_KINDS, Memory
from voxsieve.solver.jit import kernel
from voxsieve.solver.update import Fit, divide

real = np.float32
LEAST_GAIN = real(0.02)
DAMPING = 0.02  # a few iterations do not reach the minimum, so activations respond less than it would
AGE_WEIGHTS = np.array([0.5, 0.07, 0.07, 0.08, 0.08, 0.2], real)  # live sound and files matter most
CUT_SPEECH = real(1.3)  # lost speech counts for more than noise left in


class Truth(NamedTuple):
    """A mixture's clean and noise Mel frames, and the weights of its two errors in each band."""

    speech: np.ndarray
    noise: np.ndarray
    loudness_weights: np.ndarray
    waveform_weights: np.ndarray


class Gradient(NamedTuple):
    """With respect to the logarithms of all but the mask's weights."""

    W: np.ndarray
    outputs: np.ndarray
    prices: np.ndarray
    weights: np.ndarray
    mask_weights: np.ndarray


@kernel
def _slopes(above: real, below: real) -> tuple[real, real]:
    """Of `log_ratio`."""
    up = real(1.4427) / (above + LEAK * below + real(1e-12))
    down = real(1.4427) / (below + LEAK * above + real(1e-12))
    return up - LEAK * down, LEAK * up - down


@kernel
def through_mask(
    atoms: Atoms, mask: Mask, truth: Truth, frame: int, gradient: Gradient, by_parts: np.ndarray
) -> float:
    """Fill in `by_parts`, the gradient with respect to S and N, and return the error."""
    error, by_odds, weights = 0.0, np.zeros((OUTPUT_FRAMES, BANDS), real), atoms.mask_weights
    by_parts[:] = 0
    for age in range(min(OUTPUT_FRAMES, frame + 1)):
        by_overall = all_speech = all_noise = real(0)
        for band in range(BANDS):
            y, s, n = mask.mels[age, band], truth.speech[frame - age, band], truth.noise[frame - age, band]
            gain = mask.gains[age, band]
            applied = LEAST_GAIN + (real(1) - LEAST_GAIN) * gain
            # One error is in loudness, the square root of magnitude; the other is in the waveform.
            heard = np.sqrt(applied * y)
            excess = heard - np.sqrt(s)
            on_loudness = truth.loudness_weights[band] * (CUT_SPEECH if excess < 0 else real(1))
            on_waveform, cross = truth.waveform_weights[band], (y * y + s * s - n * n) / real(2)
            loss = on_loudness * excess**2 + on_waveform * (
                (applied * y) ** 2 - real(2) * applied * cross + s * s
            )
            slope = on_loudness * excess * heard / applied + real(2) * on_waveform * (applied * y * y - cross)
            error += AGE_WEIGHTS[age] * loss
            by_odds[age, band] = AGE_WEIGHTS[age] * slope * (gain * (real(1) - gain) + real(1e-3))
        for term in range(MASK_TERMS):
            for band in range(BANDS):
                slope = by_odds[age, band] * mask.terms[age, term, band]
                gradient.mask_weights[age, 0, term, band] += slope
                gradient.mask_weights[age, 1, term, band] += slope * mask.doubt[band]

        for band in range(BANDS):
            speech, noise, doubt = mask.parts[0, age, band], mask.parts[1, age, band], mask.doubt[band]
            sure, unsure = weights[age, 0], weights[age, 1]
            by_ratio = by_odds[age, band] * (
                sure[terms.SPEECH_OVER_NOISE, band] + doubt * unsure[terms.SPEECH_OVER_NOISE, band]
            )
            by_input = by_odds[age, band] * (
                sure[terms.INPUT_OVER_NOISE, band] + doubt * unsure[terms.INPUT_OVER_NOISE, band]
            )
            by_overall += by_odds[age, band] * (
                sure[terms.SPEECH_OVER_NOISE_OVERALL, band]
                + doubt * unsure[terms.SPEECH_OVER_NOISE_OVERALL, band]
            )
            on_speech, on_noise = _slopes(speech, noise)
            on_sum, on_double = _slopes(mask.mels[age, band] + noise, real(2) * noise)
            by_parts[0, age, band] = by_ratio * on_speech
            by_parts[1, age, band] = by_ratio * on_noise + by_input * (on_sum + real(2) * on_double)
            all_speech += atoms.weights[band] * speech
            all_noise += atoms.weights[band] * noise
        on_speech, on_noise = _slopes(all_speech, all_noise)
        for band in range(BANDS):
            by_parts[0, age, band] += by_overall * on_speech * atoms.weights[band]
            by_parts[1, age, band] += by_overall * on_noise * atoms.weights[band]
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
