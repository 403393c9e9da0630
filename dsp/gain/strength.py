"""The last step of either gain: the listener's settings."""

import numpy as np

from voxsieve.dsp.limits import Floats, real
from voxsieve.dsp.spectrum.layout import BANDS
from voxsieve.solver.jit import kernel


@kernel
def adjusted(gains: Floats, leans: Floats, strength_db: float) -> Floats:
    """Multiply the odds of each gain by its lean, and keep the gain within `strength_db` of 1."""
    least, final = real(10 ** (-strength_db / 20)), np.empty(gains.shape, real)
    for hop in range(len(gains)):
        for band in range(BANDS):
            speech = gains[hop, band] * leans[hop, band]
            final[hop, band] = least + (real(1) - least) * speech / (speech + (real(1) - gains[hop, band]))
    return final
