"""Runs the real streaming fit over a mixture, a turn at a time, and gathers the gradient of its error."""

from collections.abc import Iterator, Sequence

import numpy as np

from stock.error import truth_about
from stock.gradient import Gradient, through_fit, through_mask
from stock.mixtures import Mixture
from stock.synthetic import Random
from voxsieve.dsp import Settings
from voxsieve.dsp.layout import BANDS, OUTPUT_FRAMES
from voxsieve.dsp.separator import Separator

TURN_FRAMES = 12
GRADIENT_EVERY = 3  # neighbouring frames teach nearly the same
LOOKAHEADS = 1, 2, 3, 4, 5, 5, 5, 5, 5, 5  # files always use the most
LATE_WEIGHT = 0.4  # of the error with look-ahead, beside the live one
SETTINGS = Settings()


def turns(
    separator: Separator,
    mixture: Mixture,
    widths: np.ndarray,
    random: Random,
    gradient: Gradient,
) -> Iterator[float]:
    """Yields each turn's mean live error."""
    separator.reset()
    truth = truth_about(mixture, separator.gains(mixture.windows, SETTINGS, 0), widths)
    separator.reset()
    lookahead = int(random.choice(LOOKAHEADS))
    by_parts, error = np.zeros((2, OUTPUT_FRAMES, BANDS), np.float32), 0.0
    for end in range(GRADIENT_EVERY, len(mixture.windows) + 1, GRADIENT_EVERY):
        separator.gains(mixture.windows[end - GRADIENT_EVERY : end], SETTINGS, lookahead)
        if separator.memory.total[0] and end > lookahead:
            atoms, mask = separator.atoms, separator.mask
            through_mask(atoms, mask, truth, end - 1, lookahead, gradient, by_parts)
            by_parts[:, lookahead] *= LATE_WEIGHT
            error += through_mask(atoms, mask, truth, end - 1, 0, gradient, by_parts)
            through_fit(atoms, separator.fit, separator.memory, by_parts, gradient)
        if end % TURN_FRAMES == 0:
            yield error * GRADIENT_EVERY / TURN_FRAMES
            error = 0.0


def rounds(listeners: Sequence[Iterator[float]], size: int, steps: int, random: Random) -> Iterator[None]:
    """Give some of the listeners a turn, then yield for a step to be taken; and report progress."""
    errors = []
    for step in range(1, steps + 1):
        errors += [next(listeners[i]) for i in random.choice(len(listeners), size, replace=False)]
        yield
        if step % 250 == 0:
            print(f"step {step} of {steps}: error {np.mean(errors):.4f}", flush=True)
            errors = []
