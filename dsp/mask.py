"""From the fit's speech S and noise N to a gain for each band.

The Wiener gain S^2 / (S^2 + N^2) is the logistic function of 2 log(S / N). Here that one term becomes a
quadratic in several such log ratios, so that S / N is heeded more or less as the input's height over the
background, the last frame's gain and the like bear it out. Its coefficients are part of the dictionary.
"""

from typing import NamedTuple

import numpy as np

from voxsieve.dsp.background import DOUBT, FLOOR, NOISE, PEAK, TALKER, TINY, Background
from voxsieve.dsp.layout import BANDS, MASK_STAGES, MASK_TERMS, OUTPUT_FRAMES, WINDOW_FRAMES
from voxsieve.dsp.limits import Floats, real
from voxsieve.solver.jit import inner

LEAK = real(0.02)  # each side of a ratio gets this much of the other, which bounds it
PER_OCTAVE = real(0.4)  # brings the terms to about unit size
WIENER_SLOPE = real(2.8)  # an exponent of 1.6, which scores better than 2
LASTING_RATE = real(0.3)
ODDS_LIMIT = real(8)
ALL_BANDS, LOW_BANDS, HIGH_BANDS = (0, BANDS), (2, 22), (60, BANDS)  # low for voicing, high for fricatives

(
    CONSTANT,
    SPEECH_OVER_NOISE,
    SPEECH_OVER_NOISE_LASTING,
    SPEECH_OVER_NOISE_OVERALL,
    SPEECH_OVER_INPUT,
    INPUT_OVER_NOISE,
    PEAKS_IN_COMMON,  # between the input and S
    INPUT_OVER_NEIGHBOURS,
    INPUT_OVER_LAST_FRAME,
    INPUT_OVER_BACKGROUND,
    INPUT_OVER_BACKGROUND_NEARBY,
    INPUT_OVER_BACKGROUND_LOW,
    INPUT_OVER_BACKGROUND_HIGH,
    INPUT_OVER_PEAK,
    INPUT_OVER_FLOOR,
    INPUT_OVER_TALKER,
    INPUT_OVER_TALKER_OVERALL,
    TALKER_OVER_BACKGROUND,
    DOUBT_IN_BACKGROUND,
    SPEECH_SHARE_JUST_NOW,
    SPEECH_SHARE_USUALLY,
    ODDS_OF_LAST_FRAME,
    ODDS_WHEN_NEW,
    ODDS_OF_NEXT_FRAME,
) = range(MASK_TERMS)
LIVE, LATE = range(MASK_STAGES)


class Mask(NamedTuple):
    mels: Floats  # (ages + 1, bands): the input, newest first
    parts: Floats  # (2, ages, bands): S and N, averaged over the windows that have held each frame
    live_odds: Floats  # (ages, bands)
    taught_share: Floats  # of the noise, lately
    work: Floats
    # By LIVE and LATE:
    lasting: Floats  # S and N, smoothed over time
    terms: Floats
    odds: Floats  # log odds of speech
    gains: Floats


def empty_mask() -> Mask:
    def rows(*shape: int) -> Floats:
        return np.zeros((*shape, BANDS), real)

    return Mask(
        mels=rows(OUTPUT_FRAMES + 1),
        parts=rows(2, OUTPUT_FRAMES),
        live_odds=rows(OUTPUT_FRAMES),
        taught_share=np.zeros(1, real),
        work=rows(2),
        lasting=rows(MASK_STAGES, 2),
        terms=rows(MASK_STAGES, MASK_TERMS),
        odds=rows(MASK_STAGES),
        gains=rows(MASK_STAGES),
    )


@inner
def log_ratio(above: real, below: real) -> real:
    """About log(above / below), bounded by LEAK. Made from the float's bits, as libm does not vectorise."""
    bits = real((above + LEAK * below + TINY) / (below + LEAK * above + TINY)).view(np.int32)
    fraction = real(np.int32(bits & 0x7FFFFF)) * real(2.0**-23)
    return PER_OCTAVE * (
        real(np.int32(bits >> 23) - 127) + fraction * (real(1.3466) - real(0.3466) * fraction)
    )


@inner
def _smooth(values: Floats, reach: int, means: Floats) -> None:
    """The mean of each band and `reach` on either side, the edge bands repeating."""
    total, last = real(reach + 1) * values[0], BANDS - 1
    for band in range(reach):
        total += values[band]
    for band in range(BANDS):
        total += values[min(band + reach, last)] - values[max(band - reach - 1, 0)]
        means[band] = total / real(2 * reach + 1)


@inner
def _total(values: Floats, weights: Floats, first: int, last: int) -> real:
    total = real(0)
    for band in range(np.uint64(first), np.uint64(last)):
        total += weights[band] * values[band]
    return total


@inner
def _compare(above: Floats, below: Floats, lift: real, ratios: Floats) -> None:
    """With a lift of 1, a ratio no longer falls much once `above` is the smaller."""
    for band in range(BANDS):
        ratios[band] = log_ratio(
            abs(above[band]) + lift * below[band], (real(1) + real(2) * lift) * abs(below[band])
        )


@inner
def _fill(values: Floats, value: real) -> None:
    for band in range(BANDS):
        values[band] = value


@inner
def judge(
    mask: Mask,
    background: Background,
    linear: Floats,
    quadratic: Floats,
    weights: Floats,
    wiener: real,
    age: int,
) -> None:
    """Work out the gains of the frame that is `age` frames old, leaning that far to the Wiener gain."""
    stage = LATE if age else LIVE
    x, odds, work, lasting = mask.terms[stage], mask.odds[stage], mask.work[0], mask.lasting[stage]
    mel, speech, noise, known = mask.mels[age], mask.parts[0, age], mask.parts[1, age], background.bands
    plain, lifted, near, far = real(0), real(1), 2, 7

    for band in range(BANDS):
        lasting[0, band] += LASTING_RATE * (speech[band] - lasting[0, band])
        lasting[1, band] += LASTING_RATE * (noise[band] - lasting[1, band])
    _compare(speech, noise, plain, x[SPEECH_OVER_NOISE])
    _compare(lasting[0], lasting[1], plain, x[SPEECH_OVER_NOISE_LASTING])
    _compare(speech, mel, plain, x[SPEECH_OVER_INPUT])
    _compare(mel, noise, lifted, x[INPUT_OVER_NOISE])
    _compare(mel, mask.mels[age + 1], plain, x[INPUT_OVER_LAST_FRAME])
    _compare(mel, known[NOISE], lifted, x[INPUT_OVER_BACKGROUND])
    _compare(mel, known[PEAK], lifted, x[INPUT_OVER_PEAK])
    _compare(mel, known[FLOOR], lifted, x[INPUT_OVER_FLOOR])
    _compare(mel, known[TALKER], plain, x[INPUT_OVER_TALKER])
    _compare(known[TALKER], known[NOISE], lifted, x[TALKER_OVER_BACKGROUND])
    _smooth(x[INPUT_OVER_BACKGROUND], far, x[INPUT_OVER_BACKGROUND_NEARBY])
    _smooth(mel, near, work)
    _compare(mel, work, plain, x[INPUT_OVER_NEIGHBOURS])
    _smooth(speech, near, work)
    _compare(speech, work, plain, mask.work[1])
    for band in range(BANDS):
        work[band] = real(8) * mask.work[1, band] * x[INPUT_OVER_NEIGHBOURS, band]
    _smooth(work, far, x[PEAKS_IN_COMMON])

    for term, above, below, (low, high) in (
        (SPEECH_OVER_NOISE_OVERALL, speech, noise, ALL_BANDS),
        (INPUT_OVER_TALKER_OVERALL, mel, known[TALKER], ALL_BANDS),
        (INPUT_OVER_BACKGROUND_LOW, mel, known[NOISE], LOW_BANDS),
        (INPUT_OVER_BACKGROUND_HIGH, mel, known[NOISE], HIGH_BANDS),
    ):
        _fill(x[term], log_ratio(_total(above, weights, low, high), _total(below, weights, low, high)))
    _fill(x[CONSTANT], lifted)
    _fill(x[SPEECH_SHARE_JUST_NOW], real(2 * background.speech_shares[0] - 1))
    _fill(x[SPEECH_SHARE_USUALLY], real(4 * background.speech_shares[WINDOW_FRAMES] - 1))
    for band in range(BANDS):
        x[DOUBT_IN_BACKGROUND, band] = real(2) * known[DOUBT, band]
        x[ODDS_OF_LAST_FRAME, band] = PER_OCTAVE * odds[band]
        odds[band] = 0
    if age:
        for band in range(BANDS):
            x[ODDS_WHEN_NEW, band] = PER_OCTAVE * mask.live_odds[age, band]
            x[ODDS_OF_NEXT_FRAME, band] = PER_OCTAVE * mask.live_odds[age - 1, band]

    for term in range(MASK_TERMS):
        for band in range(BANDS):
            slope = linear[term, band]
            for other in range(MASK_TERMS):
                slope += quadratic[term, other] * x[other, band]
            work[band] = slope
        for band in range(BANDS):
            odds[band] += x[term, band] * work[band]
    for band in range(BANDS):
        odds[band] += wiener * (WIENER_SLOPE * x[SPEECH_OVER_NOISE, band] - odds[band])
        odds[band] = min(max(odds[band], -ODDS_LIMIT), ODDS_LIMIT)
        power = real(1) - odds[band] / real(64)  # exp(x) as (1 + x / 64)^64
        for _ in range(6):
            power *= power
        mask.gains[stage, band] = real(1) / (real(1) + power)
