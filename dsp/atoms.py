"""A dictionary laid out for the solver, with rows at its end that adapt to the sound being heard."""

from typing import NamedTuple

import numpy as np

from voxsieve.dsp.background import DOUBT, NOISE, TINY, Background
from voxsieve.dsp.dictionary import Dictionary
from voxsieve.dsp.insight import Kind
from voxsieve.dsp.layout import BACKGROUND_PARTS, BANDS, OUTPUT_FRAMES, SLOTS
from voxsieve.dsp.limits import Floats
from voxsieve.dsp.teaching import BALANCES
from voxsieve.solver.jit import inner

WINDOW_FEATURES = SLOTS * BANDS
FEATURES = 512  # the window, one anchor for each background part, and padding to whole vector registers
RECENT_NOISES = 32
ADAPTIVE_ATOMS = BACKGROUND_PARTS + RECENT_NOISES
ADAPTIVE_LABELS = ["background"] * BACKGROUND_PARTS + ["recent noise"] * RECENT_NOISES
# By the number of parts in use: overlapping triangles that peak at these bands, and add up to 1.
PART_SHAPES = np.array(
    [
        [np.interp(np.arange(BANDS), peaks, part[: len(peaks)]) for part in np.eye(BACKGROUND_PARTS)]
        for peaks in ((0,), (2, 52), (2, 22, 70), (2, 22, 52, 88))
    ],
    np.float32,
)


class Atoms(NamedTuple):
    W: Floats  # (R, FEATURES): weighted windows
    outputs: Floats  # (R, OUTPUT_FRAMES * BANDS): what each atom adds to S or N
    prices: Floats  # (R,): c over the sum of the row
    kinds: np.ndarray
    weights: Floats  # (FEATURES,)
    mask_linear: Floats
    mask_quadratic: Floats
    wiener: Floats  # the last two of a `Balance`


def atoms_for(dictionary: Dictionary, bands: int) -> Atoms:
    """Use only the lowest `bands`: the audio says nothing of those above its Nyquist frequency."""
    calibration, count = dictionary.calibration, len(dictionary)
    weights = np.zeros(FEATURES, np.float32)
    weights[:WINDOW_FEATURES] = (calibration.window_weights * (np.arange(BANDS) < bands)).ravel()
    weights[WINDOW_FEATURES:][:BACKGROUND_PARTS] = calibration.anchors

    W = np.zeros((count + ADAPTIVE_ATOMS, FEATURES), np.float32)
    outputs = np.zeros((len(W), OUTPUT_FRAMES * BANDS), np.float32)
    np.multiply(
        dictionary.windows.reshape(count, -1), weights[:WINDOW_FEATURES], out=W[:count, :WINDOW_FEATURES]
    )
    outputs[:count] = dictionary.outputs.reshape(count, -1)

    kinds = np.concatenate([dictionary.kinds, np.full(ADAPTIVE_ATOMS, Kind.ADAPTIVE_NOISE, np.uint8)])
    balance = np.array(BALANCES[dictionary.teaching], np.float32)
    recent_prices = np.full(RECENT_NOISES, calibration.adaptive_prices[-1])
    prices = (
        np.concatenate([dictionary.prices, calibration.adaptive_prices[:-1], recent_prices]) * balance[kinds]
    )
    mask = calibration.mask_linear.copy(), calibration.mask_quadratic.copy()
    return Atoms(W, outputs, prices, kinds, weights, *mask, balance[len(Kind) :])


@inner
def write_background(atoms: Atoms, background: Background, shapes: Floats, v: Floats) -> None:
    """Make the background's parts atoms, and anchor each at the level at which it was heard.

    An anchor is one more feature, held by that atom alone and by v, so straying from the level adds to the
    cost. Without it the atom would rise to swallow sustained speech.
    """
    W, outputs, weights = atoms.W, atoms.outputs, atoms.weights
    for part in range(BACKGROUND_PARTS):
        r = len(W) - ADAPTIVE_ATOMS + part
        level = doubt = width = TINY
        for band in range(BANDS):
            outputs[r, band] = shapes[part, band] * background.bands[NOISE, band]
            doubt += shapes[part, band] * background.bands[DOUBT, band]
            width += shapes[part, band]
        for slot in range(SLOTS):
            for band in range(BANDS):
                level += weights[slot * BANDS + band] * outputs[r, band]
        for age in range(OUTPUT_FRAMES - 1, -1, -1):
            for band in range(BANDS):
                outputs[r, age * BANDS + band] = outputs[r, band] / level
        for slot in range(SLOTS):
            for band in range(BANDS):
                W[r, slot * BANDS + band] = weights[slot * BANDS + band] * outputs[r, band]
        anchor = WINDOW_FEATURES + part
        W[r, anchor] = weights[anchor] * (np.float32(1.01) - doubt / width)
        v[anchor] = W[r, anchor] * level


@inner
def write_exemplar(atoms: Atoms, r: int, window: Floats, mels: Floats) -> None:
    """Make a flat window atom `r`, with its newest frames as outputs."""
    level = TINY
    for n in range(WINDOW_FEATURES):
        level += atoms.weights[n] * window[n]
    for n in range(WINDOW_FEATURES):
        atoms.W[r, n] = atoms.weights[n] * window[n] / level
    for age in range(OUTPUT_FRAMES):
        for band in range(BANDS):
            atoms.outputs[r, age * BANDS + band] = mels[age, band] / level
