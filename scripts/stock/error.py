"""How wrong a frame's gains are: the sum of four measures.

Timbre compares loudness by critical band, in the manner of PESQ; envelope follows each third of an octave
through time, in the manner of STOI. Neither minds the level, which the waveform and the loudness hold.
"""

from typing import NamedTuple

import numpy as np

from stock.first_draft import BAND_HZ
from stock.mixtures import Mixture
from voxsieve.dsp.layout import BANDS
from voxsieve.dsp.limits import real
from voxsieve.solver.jit import kernel

EMPHASIS = np.array([1, 0.25, 0.1, 0.05])  # on timbre, envelope, waveform and loudness
SEGMENT_FRAMES, ENVELOPE_CLIP = 39, 6.6
ADDED_SOUND = real(0.6)  # in timbre, sound far over the speech's own counts again, by its excess
HEARING_FLOOR, ROOM_FLOOR = real(3e-7), real(2e-4)  # powers, where the speech's mean is 1
MOST_MAKE_UP = real(4)  # a frame that is quieter by up to this much power has lost no timbre

BARKS = 13 * np.arctan(0.00076 * BAND_HZ) + 3.5 * np.arctan((BAND_HZ / 7500) ** 2)
_, CRITICAL_BAND = np.unique((BARKS / 0.42).astype(int), return_inverse=True)
CRITICAL_BANDS = int(CRITICAL_BAND[-1]) + 1
THIRD_OCTAVE = np.clip(np.round(3 * np.log2(BAND_HZ / 150)).astype(int) + 1, 0, 16)
THIRD_OCTAVES = 17  # the first and the last hold what lies outside 130 to 4,300 Hz, and do not count


class Truth(NamedTuple):
    """A mixture's clean and noise Mel frames, and what the measures need of them."""

    speech: np.ndarray
    noise: np.ndarray
    widths: np.ndarray
    hearing: np.ndarray  # from a band's squared magnitude to heard power
    timbres: np.ndarray
    envelopes: np.ndarray
    envelope_weights: np.ndarray
    weights: np.ndarray  # of the four measures


def truth_about(mixture: Mixture, gains: np.ndarray, widths: np.ndarray) -> Truth:
    """`gains` are those of a trial run, around which the envelope's error is taken to be quadratic."""
    speech, noise, mels = mixture.speech, mixture.noise, mixture.windows[:, 0]
    hearing = widths / (1 + (110 / BAND_HZ) ** 4)
    hearing /= np.mean(speech**2 @ (widths * (BAND_HZ > 350) * (BAND_HZ < 3250))) + 1e-6
    timbres = speech**2 * hearing @ np.eye(CRITICAL_BANDS)[CRITICAL_BAND]

    thirds, powers = widths[:, None] * np.eye(THIRD_OCTAVES)[THIRD_OCTAVE], speech**2 @ widths
    envelopes, envelope_weights = np.zeros((2, len(speech), THIRD_OCTAVES))
    sounding = powers > 1e-4 * powers.max()
    clean, heard = (np.sqrt(part[sounding] ** 2 @ thirds) + 1e-9 for part in (speech, gains * mels))
    envelopes[sounding], envelope_weights[sounding] = _envelope_targets(clean, heard)

    parts = speech, noise, widths, hearing, timbres, envelopes, envelope_weights, np.ones(4)
    truth = Truth(*(np.ascontiguousarray(part, real) for part in parts))
    # Errors count relative to doing nothing, plus what would pass for clean, so that mixtures weigh alike.
    untouched, slopes = np.ones(BANDS, real), np.zeros(BANDS, real)
    scales = np.mean(
        [measure(truth, t, mels[t], untouched, slopes) for t in range(0, len(speech), 4)], axis=0
    )
    scales += 1e-3, 0, 0.03 * powers.mean(), 0.01 * BANDS * speech.mean()
    scales[1] = 1  # a correlation is relative already
    truth.weights[:] = EMPHASIS / scales
    return truth


@kernel
def _envelope_targets(clean: np.ndarray, heard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each level, the quadratic with the slope of 1 - correlation over the segments that hold it."""
    slopes, curves = np.zeros(clean.shape), np.full(clean.shape, 1e-12)
    clipped = np.empty(SEGMENT_FRAMES)
    for third in range(1, THIRD_OCTAVES - 1):
        for start in range(0, len(clean) - SEGMENT_FRAMES + 1, 3):
            x, y = clean[start : start + SEGMENT_FRAMES, third], heard[start : start + SEGMENT_FRAMES, third]
            scale = np.sqrt((x * x).sum() / (y * y).sum())
            np.minimum(scale * y, ENVELOPE_CLIP * x, clipped)
            x_wave, y_wave = x - x.mean(), clipped - clipped.mean()
            x_size, y_size = np.sqrt((x_wave**2).sum()) + 1e-9, np.sqrt((y_wave**2).sum()) + 1e-9
            correlation = (x_wave * y_wave).sum() / (x_size * y_size)
            for t in range(SEGMENT_FRAMES):
                if scale * y[t] < ENVELOPE_CLIP * x[t]:
                    slopes[start + t, third] += (
                        3 * scale / y_size * (correlation * y_wave[t] / y_size - x_wave[t] / x_size)
                    )
                    curves[start + t, third] += 3 * (scale / y_size) ** 2 * max(correlation, 0.3)
    return heard - slopes / curves, curves / 2


@kernel
def measure(
    truth: Truth, frame: int, mel: np.ndarray, gains: np.ndarray, slopes: np.ndarray
) -> tuple[float, float, float, float]:
    """Return the four weighted errors, and put the slope of their sum with each gain into `slopes`."""
    heard, powers = np.zeros(CRITICAL_BANDS, real), np.zeros(THIRD_OCTAVES, real)
    for band in range(BANDS):
        power = (gains[band] * mel[band]) ** 2
        heard[CRITICAL_BAND[band]] += truth.hearing[band] * power
        powers[THIRD_OCTAVE[band]] += truth.widths[band] * power
    timbre = _timbre(truth.timbres[frame], heard)

    envelope = waveform = loudness = 0.0
    for third in range(THIRD_OCTAVES):
        level, weight = np.sqrt(powers[third]) + real(1e-9), truth.envelope_weights[frame, third]
        excess = level - truth.envelopes[frame, third]
        envelope += weight * excess**2
        powers[third] = weight * excess / level

    on_timbre, on_envelope, on_waveform, on_loudness = truth.weights
    for band in range(BANDS):
        gain, y, s, n, width = (
            gains[band],
            mel[band],
            truth.speech[frame, band],
            truth.noise[frame, band],
            truth.widths[band],
        )
        cross, root = (y * y + s * s - n * n) / real(2), np.sqrt(gain * y)
        waveform += width * ((gain * y) ** 2 - real(2) * gain * cross + s * s)
        loudness += (root - np.sqrt(s)) ** 2
        by_power = (
            on_timbre * truth.hearing[band] * heard[CRITICAL_BAND[band]]
            + on_envelope * width * powers[THIRD_OCTAVE[band]]
        )
        slopes[band] = real(2) * gain * y * y * by_power
        slopes[band] += (
            real(2) * on_waveform * width * (gain * y * y - cross)
            + on_loudness * (root - np.sqrt(s)) * root / gain
        )
    return on_timbre * timbre, on_envelope * envelope, on_waveform * waveform, on_loudness * loudness


@kernel
def _timbre(clean: np.ndarray, heard: np.ndarray) -> float:
    """The difference in loudness by critical band, once the levels match. Replaces `heard` by its slopes."""
    count, total = real(CRITICAL_BANDS), heard.sum() + ROOM_FLOOR
    wanted = (clean.sum() + ROOM_FLOOR) / total
    scale = min(wanted, MOST_MAKE_UP)
    by_plain, by_added = np.empty(CRITICAL_BANDS, real), np.empty(CRITICAL_BANDS, real)
    plain = added = real(0)
    for k in range(CRITICAL_BANDS):
        power, target = scale * heard[k] + HEARING_FLOOR, clean[k] + HEARING_FLOOR
        loud, loud_target = np.sqrt(np.sqrt(power)), np.sqrt(np.sqrt(target))
        steepness = loud / (real(4) * power)
        excess = max(abs(loud - loud_target) - real(0.2) * min(loud, loud_target), real(0))
        ratio = (power + real(10) * HEARING_FLOOR) / (target + real(10) * HEARING_FLOOR)
        again = min(max(real(1.7) * (ratio - real(1.5)), real(0)), real(12))
        plain += excess**2 / count
        added += excess * again / count
        by_plain[k] = excess * steepness * (real(1) if loud > loud_target else real(-1.2)) / count
        rising = real(1.7) * ratio / power if 0 < again < 12 else real(0)
        by_added[k] = (again * steepness + excess * rising) / count
    plain = np.sqrt(plain) + real(1e-6)
    error, by_scale = plain + ADDED_SOUND * added, real(0)
    for k in range(CRITICAL_BANDS):
        by_plain[k] = real(2) * error * scale * (by_plain[k] / plain + ADDED_SOUND * by_added[k])
        by_scale += by_plain[k] * heard[k] / total
    for k in range(CRITICAL_BANDS):
        heard[k] = by_plain[k] - (by_scale if wanted < MOST_MAKE_UP else real(0))
    return error**2
