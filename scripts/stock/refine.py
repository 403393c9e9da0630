"""Refines the stock exemplars, their prices and the mask by the error of the separation that they make."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stock import hearing
from stock.descent import Adam, AtomDescent, MaskDescent
from stock.error import Emphasis
from stock.gradient import Gradient, zero_gradient
from stock.mixtures import Mixer
from stock.synthetic import Random
from voxsieve.dsp import Dictionary, Kind
from voxsieve.dsp.atoms import ADAPTIVE_ATOMS, WINDOW_FEATURES, Atoms
from voxsieve.dsp.layout import BACKGROUND_PARTS, BANDS, OUTPUT_FRAMES, SLOTS
from voxsieve.dsp.separator import Separator
from voxsieve.solver.stream import SCAN_ATOMS, sketch

EMPHASIS = Emphasis(timbre=1, envelope=0.25, waveform=0.1, loudness=0.05)
LISTENERS, ROUND = 288, 48  # many mixtures are open at once, so that no few of them steer for long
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
        sketch(atoms.W, separator.scanner, 0, stock)

        by_kind = np.bincount(atoms.kinds, gradient.prices).astype(np.float32)
        gradient.prices[stock + BACKGROUND_PARTS :] = gradient.prices[stock + BACKGROUND_PARTS :].sum()
        atoms.prices[:] *= np.exp(prices.step(gradient.prices) + kind_prices.step(by_kind)[atoms.kinds])
        gradient.prices[:] = gradient.weights[:] = 0
    return _stored(draft, atoms)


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
        mixture = mixer.mixture(random, mixer.voice(random), mixer.noise(random), mixer.snr_db(random))
        for error in hearing.turns(shared, mixture, mixer.bands.widths, EMPHASIS, random, gradient):
            state = shared.fit, shared.background, shared.mask, shared.memory
            saved = [rows.copy() for rows in adaptive]
            yield error
            shared.fit, shared.background, shared.mask, shared.memory = state
            for rows, own in zip(adaptive, saved, strict=True):
                rows[:] = own


def _stored(draft: Dictionary, atoms: Atoms) -> Dictionary:
    """The untaught calibration also goes into the taught rows, as their starting point."""
    stock, teachings = len(draft), len(draft.calibration.kind_prices)
    weights, levels = atoms.weights[:WINDOW_FEATURES], atoms.W[:stock].sum(axis=1, keepdims=True)
    speech, noise = (
        np.median(atoms.prices[atoms.kinds == kind]) for kind in (Kind.STOCK_SPEECH, Kind.STOCK_NOISE)
    )
    kind_prices = np.array([speech, speech, noise, noise, atoms.prices[-1]])
    return replace(
        draft,
        windows=(atoms.W[:stock, :WINDOW_FEATURES] / weights / levels).reshape(draft.windows.shape),
        outputs=(atoms.outputs[:stock] / levels).reshape(draft.outputs.shape),
        prices=atoms.prices[:stock] / kind_prices[draft.kinds],
        calibration=draft.calibration._replace(
            window_weights=weights.reshape(SLOTS, BANDS),
            anchors=atoms.weights[WINDOW_FEATURES:][:BACKGROUND_PARTS],
            kind_prices=np.array([kind_prices] * teachings),
            background_prices=np.array([atoms.prices[stock:][:BACKGROUND_PARTS]] * teachings),
            mask_linear=np.array([atoms.mask_linear] * teachings),
            mask_quadratic=np.array([atoms.mask_quadratic] * teachings),
        ),
    )
