"""From the fit's speech S and noise N to a gain for each band.

The Wiener gain S^2 / (S^2 + N^2) is the logistic function of 2 log(S / N). Here that one term becomes a
weighted sum of log ratios, which also heeds the input's height over the background and the gain of the
frame before (the decision-directed rule). With look-ahead, each later window revises the frame's gain.
"""

from typing import NamedTuple

import numpy as np

from voxsieve.dsp.background import Background
from voxsieve.dsp.layout import BANDS, MASK_TERMS, OUTPUT_FRAMES
from voxsieve.dsp.limits import Floats
from voxsieve.solver.jit import kernel

real = np.float32
LEAK = real(0.02)  # each side of a ratio gets this much of the other, which bounds it
TRUSTED_FRAMES = real(4)  # of evidence, at which the background is half trusted
ODDS_LIMIT = real(10)
TINY = real(1e-25)

(
    CONSTANT,
    SPEECH_OVER_NOISE,
    SPEECH_OVER_NOISE_OVERALL,
    INPUT_OVER_NOISE,
    INPUT_OVER_BACKGROUND,
    INPUT_OVER_BACKGROUND_NEARBY,
    INPUT_OVER_FLOOR,
    INPUT_OVER_TALKER,
    INPUT_OVER_TALKER_OVERALL,
    TALKER_OVER_BACKGROUND,
    LAST_SPEECH_OVER_BACKGROUND,
    ODDS_OF_LAST_FRAME,
    ODDS_OF_NEXT_FRAME,
    ODDS_BEFORE_REVISION,
) = range(MASK_TERMS)


class Mask(NamedTuple):
    """Rows go by age in frames, newest first."""

    mels: Floats  # the input, with one row more than the others
    parts: Floats  # S and N
    odds: Floats  # log odds of speech
    gains: Floats
    last_odds: Floats  # `odds` as they were one frame ago
    terms: Floats
    doubt: Floats  # in the background, from 0 to 1


def empty_mask() -> Mask:
    rows = OUTPUT_FRAMES, BANDS
    shapes = (
        (OUTPUT_FRAMES + 1, BANDS),
        (2, *rows),
        rows,
        rows,
        rows,
        (OUTPUT_FRAMES, MASK_TERMS, BANDS),
        BANDS,
    )
    return Mask(*(np.zeros(shape, real) for shape in shapes))


@kernel
def log_ratio(above: real, below: real) -> real:
    """About log2(above / below), bounded by LEAK. Made from the float's bits, as libm does not vectorise."""
    bits = real((above + LEAK * below + TINY) / (below + LEAK * above + TINY)).view(np.int32)
    fraction = real(np.int32(bits & 0x7FFFFF)) * real(2.0**-23)
    return real(np.int32(bits >> 23) - 127) + fraction * (real(1.3466) - real(0.3466) * fraction)


@kernel
def logistic(odds: real) -> real:
    """About 1 / (1 + exp(-odds)), with exp(x) as (1 + x / 64)^64."""
    power = real(1) - odds / real(64)
    for _ in range(6):
        power *= power
    return real(1) / (real(1) + power)


@kernel
def revise(mask: Mask, background: Background, weights: Floats, band_weights: Floats, ages: int) -> None:
    """Update the gains of the newest `ages` frames from `mask.parts`. The older ones just grow older.

    `weights` is (ages, 2, terms, bands): a term's weight, and what doubt in the background adds to it.
    """
    mels, parts, odds, gains, last_odds, terms, doubt = mask
    steady, floor, talker = background.noise, background.floor, background.talker
    for age in range(OUTPUT_FRAMES):
        for band in range(BANDS):
            last_odds[age, band] = odds[age, band]
    for band in range(BANDS):
        doubt[band] = TRUSTED_FRAMES / (TRUSTED_FRAMES + background.evidence[band])

    for age in range(ages):
        x, mel, speech, noise = terms[age], mels[age], parts[0, age], parts[1, age]
        newer = max(age - 1, 0)
        all_speech = all_noise = all_input = all_talker = real(0)
        for band in range(BANDS):
            level = talker[1, band] / (talker[0, band] + TINY)
            all_speech += band_weights[band] * speech[band]
            all_noise += band_weights[band] * noise[band]
            all_input += band_weights[band] * mel[band]
            all_talker += band_weights[band] * level
            x[INPUT_OVER_TALKER, band] = log_ratio(mel[band], level)
            x[TALKER_OVER_BACKGROUND, band] = log_ratio(level, real(8) * steady[band])
        for band in range(BANDS):
            x[SPEECH_OVER_NOISE, band] = log_ratio(speech[band], noise[band])
            x[INPUT_OVER_NOISE, band] = log_ratio(mel[band] + noise[band], real(2) * noise[band])
        for band in range(BANDS):
            x[INPUT_OVER_BACKGROUND, band] = log_ratio(mel[band] + steady[band], real(2) * steady[band])
            x[INPUT_OVER_FLOOR, band] = log_ratio(mel[band] + floor[band], real(3) * floor[band])
        for band in range(BANDS):
            last_speech = gains[age, band] * mels[age + 1, band]
            x[LAST_SPEECH_OVER_BACKGROUND, band] = log_ratio(last_speech + steady[band], steady[band])
        overall, loudness = log_ratio(all_speech, all_noise), log_ratio(all_input, all_talker)
        for band in range(BANDS):
            x[CONSTANT, band] = 1
            x[SPEECH_OVER_NOISE_OVERALL, band] = overall
            x[INPUT_OVER_TALKER_OVERALL, band] = loudness
        for band in range(BANDS):
            x[ODDS_OF_LAST_FRAME, band] = last_odds[age, band]
            x[ODDS_OF_NEXT_FRAME, band] = odds[newer, band] if age else 0
            x[ODDS_BEFORE_REVISION, band] = last_odds[newer, band] if age else 0
        nearby = x[INPUT_OVER_BACKGROUND, 0]
        for band in range(BANDS):
            nearby += real(0.25) * (x[INPUT_OVER_BACKGROUND, min(band + 3, BANDS - 1)] - nearby)
            x[INPUT_OVER_BACKGROUND_NEARBY, band] = nearby

        for band in range(BANDS):
            odds[age, band] = 0
        for term in range(MASK_TERMS):
            for band in range(BANDS):
                odds[age, band] += x[term, band] * (
                    weights[age, 0, term, band] + doubt[band] * weights[age, 1, term, band]
                )
        for band in range(BANDS):
            odds[age, band] = min(max(odds[age, band], -ODDS_LIMIT), ODDS_LIMIT)
            gains[age, band] = logistic(odds[age, band])

    for age in range(ages, OUTPUT_FRAMES):
        for band in range(BANDS):
            odds[age, band] = last_odds[max(age - 1, 0), band]
            gains[age, band] = logistic(odds[age, band])
