"""The last step of either gain: the listener's settings."""

import numpy as np

from voxsieve.dsp.floats import Floats, real
from voxsieve.dsp.spectrum.layout import BANDS
from voxsieve.solver.jit import kernel

# The model hedges by about this much, so a greater strength has to deepen the pauses itself.
HEDGED_DB, DEEPENING_DB = 36, 4
# A frame counts as a pause under this RMS of its gains, or under this probability of speech. Only the
# second finds a pause in faint noise, which the model leaves as the room's own.
PAUSE_GAIN, PAUSE_PRESENCE = real(0.25), real(0.4)
NO_PRESENCE = np.empty(0, real)  # the plain gain has none


@kernel
def adjusted(gains: Floats, leans: Floats, presence: Floats, strength_db: float) -> Floats:
    """Multiply the odds of each gain by its lean, and keep the gain within `strength_db` of 1."""
    least, final = real(10 ** (-strength_db / 20)), np.empty(gains.shape, real)
    deepening = real(max(strength_db - HEDGED_DB, 0) / DEEPENING_DB)
    for hop in range(len(gains)):
        power = real(0)
        for band in range(BANDS):
            speech = gains[hop, band] * leans[hop, band]
            final[hop, band] = speech / (speech + (real(1) - gains[hop, band]))
            power += final[hop, band] ** 2
        opening = min(np.sqrt(power / real(BANDS)) / PAUSE_GAIN, real(1))
        if len(presence):
            opening = min(opening, (presence[hop] / PAUSE_PRESENCE) ** 3)
        most = (real(1) - least) * opening**deepening
        for band in range(BANDS):
            final[hop, band] = least + most * final[hop, band]
    return final
