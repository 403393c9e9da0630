"""Refines the stock exemplars by the error of the separation that the real, streaming fit makes with them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stock.gradient import Gradient, Truth, through_fit, through_mask
from stock.mixtures import Mixer, Mixture
from stock.synthetic import Random
from voxsieve.dsp import Dictionary, Settings
from voxsieve.dsp.atoms import ADAPTIVE_ATOMS, WINDOW_FEATURES, Atoms
from voxsieve.dsp.layout import BACKGROUND_PARTS, BANDS, OUTPUT_FRAMES, SLOTS
from voxsieve.dsp.separator import Separator
from voxsieve.solver.jit import kernel
from voxsieve.solver.stream import sketch

STREAMS, TURN_FRAMES = 48, 12  # one step hears this many frames of each mixture
GRADIENT_EVERY = 2  # neighbouring frames teach nearly the same
RATES = Gradient(W=0.03, outputs=0.03, prices=0.001, weights=0.002, mask_weights=0.002)
WAVEFORM_ERROR = 0.25  # its weight beside the error in loudness
SETTINGS = Settings()


class Stream:
    """One mixture being heard."""

    def __init__(self, mixture: Mixture, widths: np.ndarray) -> None:
        self.windows, self.frame = mixture.windows, 0
        # Each error is taken relative to that of doing nothing, so that quiet noise counts as well as loud.
        loudness = (
            np.mean((np.sqrt(mixture.windows[:, 0]) - np.sqrt(mixture.speech)) ** 2)
            + 0.01 * mixture.speech.mean()
        )
        waveform = np.mean(widths * (mixture.noise**2 + 0.03 * mixture.speech**2))
        weights = np.full(BANDS, 1 / loudness), WAVEFORM_ERROR * widths / waveform
        self.truth = Truth(mixture.speech, mixture.noise, *(np.float32(part / BANDS) for part in weights))

    def hear(self, separator: Separator, frames: int, gradient: Gradient) -> float:
        """Add to the gradient, and return the mean error."""
        by_parts, errors = np.empty((2, OUTPUT_FRAMES, BANDS), np.float32), []
        for _ in range(frames // GRADIENT_EVERY):
            separator.gains(self.windows[self.frame :][:GRADIENT_EVERY], SETTINGS, OUTPUT_FRAMES - 1)
            self.frame += GRADIENT_EVERY
            if separator.memory.total[0]:
                errors.append(
                    through_mask(
                        separator.atoms, separator.mask, self.truth, self.frame - 1, gradient, by_parts
                    )
                )
                through_fit(separator.atoms, separator.fit, separator.memory, by_parts, gradient)
        return sum(errors) / max(len(errors), 1)


class Adam:
    def __init__(self, like: Gradient) -> None:
        self._moments = [np.zeros((2, part.size), np.float32) for part in like]
        self._steps = 0

    def steps(self, gradient: Gradient, rates: Gradient, pace: float) -> Gradient:
        """Turn a gradient, in place, into the steps to take."""
        self._steps += 1
        pace *= np.sqrt(1 - 0.995**self._steps) * min(1, self._steps / 20)
        for part, moments, rate in zip(gradient, self._moments, rates, strict=True):
            _adam(part.ravel(), moments[0], moments[1], np.float32(rate * pace))
        return gradient


@kernel
def _adam(gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, rate: np.float32) -> None:
    real = np.float32
    for i in range(len(gradient)):
        mean[i] += real(0.1) * (gradient[i] + real(1e-20) - mean[i])
        square[i] += real(0.005) * (gradient[i] ** 2 + real(1e-18) - square[i])
        gradient[i] = -rate * mean[i] / np.sqrt(square[i])


@kernel
def _scale(rows: np.ndarray, steps: np.ndarray, column_factors: np.ndarray) -> None:
    for r in range(len(rows)):
        for n in range(len(column_factors)):
            rows[r, n] = max(rows[r, n] * (np.float32(1) + steps[r, n]) * column_factors[n], np.float32(1e-8))


def zero_gradient(atoms: Atoms) -> Gradient:
    return Gradient(*(np.zeros_like(getattr(atoms, name)) for name in Gradient._fields))


def smooth_bands(gradient: np.ndarray) -> None:
    """Share the mask's gradient between neighbouring bands, which should behave alike."""
    distance = np.subtract.outer(np.arange(BANDS), np.arange(BANDS))
    gradient[:] = gradient @ (np.exp(-np.abs(distance) / 3) + 0.05).astype(np.float32)


def _listeners(mixer: Mixer, random: Random, shared: Separator, gradient: Gradient) -> Iterator[float]:
    """Hears mixture after mixture, a turn at a time, with its own state in the shared separator."""
    adaptive = [
        array[-ADAPTIVE_ATOMS:] for array in (shared.atoms.W, shared.atoms.outputs, *shared.scanner[:3])
    ]
    while True:
        snr_db = random.uniform(25, 60) if random.random() < 0.12 else random.uniform(-3, 22)
        turns = random.integers(20, 65)
        mixture = mixer.mixture(random, turns * TURN_FRAMES, mixer.voice(random), mixer.noise(random), snr_db)
        stream = Stream(mixture, mixer.bands.widths)
        shared.reset()
        state = shared.fit, shared.background, shared.mask, shared.memory
        for _ in range(turns):
            error = stream.hear(shared, TURN_FRAMES, gradient)
            saved = [rows.copy() for rows in adaptive]
            yield error
            shared.fit, shared.background, shared.mask, shared.memory = state
            for rows, own in zip(adaptive, saved, strict=True):
                rows[:] = own


def refine(dictionary: Dictionary, mixer: Mixer, random: Random, steps: int, pace: float = 1) -> Dictionary:
    separator, stock = Separator(dictionary, BANDS), len(dictionary)
    atoms = separator.atoms
    gradient, recent = zero_gradient(atoms), np.s_[stock + BACKGROUND_PARTS :]
    listeners, adam, errors = (
        [_listeners(mixer, random, separator, gradient) for _ in range(STREAMS)],
        Adam(gradient),
        [],
    )
    for step in range(steps):
        errors.append(np.mean([next(listener) for listener in listeners]))
        gradient.prices[recent] = gradient.prices[recent].sum()
        smooth_bands(gradient.mask_weights)
        change = adam.steps(gradient, RATES, pace * min(1, 2 * (1 - step / steps)))
        _scale(atoms.W[:stock], change.W, 1 + change.weights[:WINDOW_FEATURES])
        _scale(atoms.outputs[:stock], change.outputs, np.ones(OUTPUT_FRAMES * BANDS, np.float32))
        atoms.prices[:] *= 1 + change.prices
        atoms.weights[:] *= 1 + change.weights
        atoms.mask_weights[:] += change.mask_weights
        sketch(atoms.W, separator.scanner, 0, stock)
        for part in gradient:
            part.fill(0)
        if step % 250 == 249:
            print(f"step {step + 1} of {steps}: error {np.mean(errors[-250:]):.4f}", flush=True)
    return _stored(dictionary, atoms)


def _stored(draft: Dictionary, atoms: Atoms) -> Dictionary:
    stock, calibration = len(draft), draft.calibration
    weights, levels = atoms.weights[:WINDOW_FEATURES], atoms.W[:stock].sum(axis=1, keepdims=True)
    kind_prices = calibration.kind_prices.copy()
    kind_prices[:, -1] = atoms.prices[-1]
    return replace(
        draft,
        windows=(atoms.W[:stock, :WINDOW_FEATURES] / weights / levels).reshape(draft.windows.shape),
        outputs=(atoms.outputs[:stock] / levels).reshape(draft.outputs.shape),
        prices=atoms.prices[:stock] / kind_prices[0, draft.kinds],
        calibration=calibration._replace(
            window_weights=weights.reshape(SLOTS, BANDS),
            anchors=atoms.weights[WINDOW_FEATURES:][:BACKGROUND_PARTS],
            kind_prices=kind_prices,
            background_prices=np.tile(atoms.prices[stock:][:BACKGROUND_PARTS], (len(kind_prices), 1)),
            mask_weights=np.array([atoms.mask_weights] * len(kind_prices)),
        ),
    )
