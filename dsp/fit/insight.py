"""What a fit shows of itself. Light to import, for a process that only displays it."""

from dataclasses import dataclass

import numpy as np

from voxsieve.dsp.kinds import Kind


@dataclass(frozen=True)
class Exemplar:
    label: str
    kind: Kind
    share: float  # of the current window, from 0 to 1
    picture: np.ndarray


@dataclass(frozen=True)
class Insight:
    """The latest frame's fit. Pictures are (slots, bands) Mel magnitudes, oldest slot first."""

    cost: float  # relative to the window's sum
    iterations: int
    window: np.ndarray
    speech: np.ndarray
    noise: np.ndarray
    band_hz: np.ndarray
    strongest: list[Exemplar]
