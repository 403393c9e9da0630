"""Running estimates of the noise and of the talker's level, steered by the fit's own gains."""

from typing import NamedTuple

import numpy as np

from voxsieve.dsp.layout import BANDS, WINDOW_FRAMES
from voxsieve.dsp.limits import Floats, real
from voxsieve.solver.jit import inner

TINY = real(1e-25)
MEMORY_FRAMES = real(50)  # of noise alone; speech does not age the estimate
TRUSTED_FRAMES = real(4)  # of noise, after which the estimate is half trusted
BETWEEN_WORDS = real(0.1)  # a quiet band counts this much while others hold speech
PEAK_RISE, PEAK_FALL = real(0.15), real(0.012)
SMOOTHING = real(0.2)  # ahead of the minimum
SPAN_FRAMES, SPANS = 25, 6  # the floor is the minimum over 1.5 s, which bounds recovery from a change
LEAST_OVER_FLOOR, MOST_OVER_FLOOR, MOST_OVER_MEAN = real(1.1), real(8), real(8)
TALKER_DECAY = real(0.997)  # about 3 s
USUAL_SHARE_RATE = real(0.01)  # about 1 s
CHECK_FRAMES, MOST_OVER_LOUDEST = (
    60,
    real(1.5),
)  # the talker's level is held near the loudest of two such spans
FILLING_FRAMES = 2  # after silence, the analysis window is not yet full

# The rows of `Background.bands`.
(
    NOISE,  # the mean of what was not speech
    EVIDENCE,  # how many frames that mean rests on
    DOUBT,  # in that mean, from 0 to 1
    PEAK,  # what the noise reaches now and then
    FLOOR,  # the recent minimum, which no mistake of the fit can hold down
    SMOOTHED,
    TALKER,  # the speech's magnitude, weighted by itself
    SPEECH_SUM,
    MINIMA,  # and on: one row for each span
) = range(9)


class Background(NamedTuple):
    bands: Floats
    speech_shares: Floats  # of the latest frames, newest first; and last, their long-term mean
    frames: np.ndarray  # tracked so far; heard since the last silence
    loudest: Floats  # frame of this span of checking, and of the last


def empty_background() -> Background:
    bands = np.zeros((MINIMA + SPANS, BANDS), real)
    bands[DOUBT], bands[MINIMA:] = 1, 1e30
    return Background(bands, np.zeros(WINDOW_FRAMES + 1, real), np.zeros(2, np.int64), np.zeros(2, real))


@inner
def track_floor(background: Background, mel: Floats) -> None:
    """Take in a frame before it is fitted."""
    rows, frames = background.bands, background.frames
    frames[1] += 1
    tracked = frames[0]
    if frames[1] <= FILLING_FRAMES:
        if tracked == 0:
            for band in range(BANDS):
                rows[NOISE, band] = rows[PEAK, band] = rows[FLOOR, band] = mel[band]
        return
    frames[0] += 1
    rate = max(SMOOTHING, real(1 / (tracked + 1)))
    span = MINIMA + tracked // SPAN_FRAMES % SPANS
    restart = tracked % SPAN_FRAMES == 0 or rate > SMOOTHING
    for band in range(BANDS):
        floor = rows[SMOOTHED, band] = rows[SMOOTHED, band] + rate * (mel[band] - rows[SMOOTHED, band])
        rows[span, band] = floor if restart else min(rows[span, band], floor)
        for row in range(MINIMA, MINIMA + SPANS):
            floor = min(floor, rows[row, band])
        noise = min(max(rows[NOISE, band], LEAST_OVER_FLOOR * floor), MOST_OVER_FLOOR * floor)
        rows[FLOOR, band], rows[NOISE, band] = floor, noise
        rows[PEAK, band] = min(max(rows[PEAK, band], noise), MOST_OVER_MEAN * noise)


@inner
def track_levels(background: Background, mel: Floats, gains: Floats, band_weights: Floats) -> None:
    """Take in a frame after it is fitted: noise is learnt only where the speech atoms were quiet."""
    rows, shares, frames, loudest = background
    speech = sound = talker = TINY
    for band in range(BANDS):
        speech += band_weights[band] * mel[band] * gains[band]
        sound += band_weights[band] * mel[band]
        talker += band_weights[band] * rows[TALKER, band]
    for age in range(WINDOW_FRAMES - 1, 0, -1):
        shares[age] = shares[age - 1]
    shares[0] = speech / sound
    shares[WINDOW_FRAMES] += USUAL_SHARE_RATE * (shares[0] - shares[WINDOW_FRAMES])
    if frames[1] <= FILLING_FRAMES:
        return

    # After a bump of the microphone, or for a quieter talker, decay alone would take tens of seconds.
    keep, loudest[0] = real(1), max(loudest[0], sound)
    if frames[0] % CHECK_FRAMES == 0:
        keep = min(keep, MOST_OVER_LOUDEST * max(loudest[0], loudest[1]) / talker)
        loudest[0], loudest[1] = 0, loudest[0]

    pause = real((1 - shares[0]) ** 4)
    for band in range(BANDS):
        level, rest = mel[band], real(1) - gains[band]
        quiet = rest * rest * rest
        weight = pause + BETWEEN_WORDS * quiet * (real(1) - pause)
        evidence = rows[EVIDENCE, band] = min(rows[EVIDENCE, band] + weight, MEMORY_FRAMES)
        rows[DOUBT, band] = TRUSTED_FRAMES / (TRUSTED_FRAMES + evidence)
        rows[NOISE, band] += weight / (evidence + real(1e-3)) * (level - rows[NOISE, band])
        over = level - rows[PEAK, band]
        rows[PEAK, band] += quiet * over * (PEAK_RISE if over > 0 else PEAK_FALL)
        speech = gains[band] * level + TINY
        total = rows[SPEECH_SUM, band] = keep * TALKER_DECAY * rows[SPEECH_SUM, band] + speech
        rows[TALKER, band] = keep * rows[TALKER, band] + speech / total * (speech - keep * rows[TALKER, band])
