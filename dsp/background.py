"""Running estimates of the steady noise and of the talker's level, steered by the fit's own gains."""

from typing import NamedTuple

import numpy as np

from voxsieve.dsp.layout import BANDS
from voxsieve.dsp.limits import Floats
from voxsieve.solver.jit import kernel

MEMORY_FRAMES = np.float32(40)  # of noise alone; speech does not age the estimate
SMOOTHING = np.float32(0.2)  # ahead of the minimum
SPAN_FRAMES, SPANS = 25, 6  # the floor is the minimum over 1.5 s, which bounds recovery from a change
LEAST_OVER_FLOOR, MOST_OVER_FLOOR = np.float32(1.1), np.float32(5)
TALKER_DECAY = np.float32(0.997)  # about 3 s
FILLING_FRAMES = 2  # after silence, the analysis window is not yet full


class Background(NamedTuple):
    noise: Floats  # the mean of what was not speech
    evidence: Floats  # how many frames of noise that mean rests on
    floor: Floats  # the recent minimum, which no mistake of the fit can hold down
    smoothed: Floats
    minima: Floats
    talker: Floats  # sums of speech magnitude and of its square; their ratio is the talker's level
    frames: np.ndarray  # tracked so far; heard since the last silence


def empty_background() -> Background:
    noise, evidence, floor, smoothed = np.zeros((4, BANDS), np.float32)
    minima = np.full((SPANS, BANDS), 1e30, np.float32)
    return Background(
        noise, evidence, floor, smoothed, minima, np.zeros((2, BANDS), np.float32), np.zeros(2, np.int64)
    )


@kernel
def track_floor(background: Background, mel: Floats) -> None:
    """Take in a frame before it is fitted."""
    noise, _, floor, smoothed, minima, _, frames = background
    frames[1] += 1
    if frames[1] <= FILLING_FRAMES:
        if frames[0] == 0:
            for band in range(BANDS):
                noise[band] = floor[band] = mel[band]
        return
    tracked = frames[0]
    frames[0] += 1
    rate = max(SMOOTHING, np.float32(1 / (tracked + 1)))
    span = tracked // SPAN_FRAMES % SPANS
    restart = tracked % SPAN_FRAMES == 0 or rate > SMOOTHING
    for band in range(BANDS):
        smoothed[band] += rate * (mel[band] - smoothed[band])
        minima[span, band] = smoothed[band] if restart else min(minima[span, band], smoothed[band])
        floor[band] = smoothed[band]
    for span in range(SPANS):
        for band in range(BANDS):
            floor[band] = min(floor[band], minima[span, band])
    for band in range(BANDS):
        noise[band] = min(max(noise[band], LEAST_OVER_FLOOR * floor[band]), MOST_OVER_FLOOR * floor[band])


@kernel
def track_levels(background: Background, mel: Floats, gains: Floats) -> None:
    """Take in a frame after it is fitted: noise is learnt only where the speech atoms were quiet."""
    noise, evidence, _, _, _, talker, frames = background
    if frames[1] <= FILLING_FRAMES:
        return
    for band in range(BANDS):
        weight = (np.float32(1) - gains[band]) ** 3
        evidence[band] = min(evidence[band] + weight, MEMORY_FRAMES)
        noise[band] += weight / (evidence[band] + np.float32(1e-3)) * (mel[band] - noise[band])
        speech = gains[band] * mel[band] + np.float32(1e-16)
        talker[0, band] = TALKER_DECAY * talker[0, band] + speech
        talker[1, band] = TALKER_DECAY * talker[1, band] + speech * speech
