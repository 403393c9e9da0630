"""Refines the stock exemplars, their prices and the mask by the error of the separation that they make."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stock import hearing
from stock.descent import Adam, AtomDescent, MaskDescent
from stock.gradient import Gradient, zero_gradient
from stock.mixtures import Mixer
from stock.synthetic import Random
from voxsieve.dsp import Dictionary
from voxsieve.dsp.atoms import ADAPTIVE_ATOMS, WINDOW_FEATURES, Atoms
from voxsieve.dsp.dictionary import Calibration
from voxsieve.dsp.layout import BACKGROUND_PARTS, BANDS, OUTPUT_FRAMES, SLOTS
from voxsieve.dsp.separator import Separator
from voxsieve.solver.stream import SCAN_ATOMS, sketch

LISTENERS, ROUND = 288, 48  # many mixtures are open at once, so that no few of them steer for long
OUTPUT_LEEWAY = 1.7
WINDOW_RATE, OUTPUT_RATE, BROAD_RATE, PRICE_RATE, WEIGHT_RATE = 0.015, 0.02, 0.01, 0.0006, 0.001


def refine(draft: Dictionary, mixer: Mixer, random: Random, steps: int) -> Dictionary:
    separator, stock = Separator(draft, BANDS), len(draft)
    atoms = separator.atoms
    assert len(atoms.W) <= SCAN_ATOMS, "the listeners swap rows of a scanner that has one turn"
    gradient = zero_gradient(atoms)
    windows = AtomDescent(SLOTS, WINDOW_RATE, BROAD_RATE, steps)
    outputs = AtomDescent(OUTPUT_FRAMES, OUTPUT_RATE, BROAD_RATE, steps)
    mask = MaskDescent(atoms.mask_linear, atoms.mask_quadratic, steps)
    prices, kind_prices, weights = Adam(PRICE_RATE, steps), Adam(PRICE_RATE, steps), Adam(WEIGHT_RATE, steps)

    listeners = [_listener(mixer, random, separator, gradient) for _ in range(LISTENERS)]
    for _ in hearing.rounds(listeners, ROUND, steps, random):
        mask.step(separator.mask.terms, gradient.mask_linear, gradient.mask_quadratic)
        weight_steps = weights.step(gradient.weights)
        atoms.weights[:] *= np.exp(weight_steps)
        windows.step(atoms.W[:stock], gradient.W[:stock], weight_steps)
        outputs.step(
            atoms.outputs[:stock], gradient.outputs[:stock], np.zeros(OUTPUT_FRAMES * BANDS, np.float32)
        )
        _hold_output_levels(atoms, stock)
        sketch(atoms.W, separator.scanner, 0, stock)

        by_kind = np.bincount(atoms.kinds, gradient.prices).astype(np.float32)
        gradient.prices[stock + BACKGROUND_PARTS :] = gradient.prices[stock + BACKGROUND_PARTS :].sum()
        atoms.prices[:] *= np.exp(prices.step(gradient.prices) + kind_prices.step(by_kind)[atoms.kinds])
        gradient.prices[:] = gradient.weights[:] = 0
    return _stored(draft, atoms)


def _hold_output_levels(atoms: Atoms, stock: int) -> None:
    """Left free, outputs drift a hundredfold from their windows, and no longer mix with taught exemplars."""
    frame_weights = np.tile(atoms.weights[:BANDS], OUTPUT_FRAMES) / OUTPUT_FRAMES
    window_levels = atoms.W[:stock, :WINDOW_FEATURES].sum(axis=1) * atoms.weights[:BANDS].sum()
    levels = atoms.outputs[:stock] @ frame_weights * atoms.weights[:WINDOW_FEATURES].sum() / window_levels
    atoms.outputs[:stock] *= (levels.clip(1 / OUTPUT_LEEWAY, OUTPUT_LEEWAY) / levels)[:, None]


def _listener(mixer: Mixer, random: Random, shared: Separator, gradient: Gradient) -> Iterator[float]:
    """Hears mixture after mixture, and puts its own state back into the shared separator for each turn."""
    adaptive = [
        rows[-ADAPTIVE_ATOMS:]
        for rows in (
            shared.atoms.W,
            shared.atoms.outputs,
            shared.scanner.levels[0],
            shared.scanner.steps,
            shared.scanner.sums,
        )
    ]
    while True:
        mixture = mixer.mixture(random)
        for error in hearing.turns(shared, mixture, mixer.bands.widths, random, gradient):
            state = shared.fit, shared.background, shared.mask, shared.memory
            saved = [rows.copy() for rows in adaptive]
            yield error
            shared.fit, shared.background, shared.mask, shared.memory = state
            for rows, own in zip(adaptive, saved, strict=True):
                rows[:] = own


def _stored(draft: Dictionary, atoms: Atoms) -> Dictionary:
    stock = len(draft)
    weights, levels = atoms.weights[:WINDOW_FEATURES], atoms.W[:stock].sum(axis=1, keepdims=True)
    return replace(
        draft,
        windows=(atoms.W[:stock, :WINDOW_FEATURES] / weights / levels).reshape(draft.windows.shape),
        outputs=(atoms.outputs[:stock] / levels).reshape(draft.outputs.shape),
        prices=atoms.prices[:stock],
        calibration=Calibration(
            window_weights=weights.reshape(SLOTS, BANDS),
            anchors=atoms.weights[WINDOW_FEATURES:][:BACKGROUND_PARTS],
            adaptive_prices=atoms.prices[stock:][: BACKGROUND_PARTS + 1],
            mask_linear=atoms.mask_linear,
            mask_quadratic=atoms.mask_quadratic,
        ),
    )
