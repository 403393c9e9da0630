"""Small pieces of signal processing that the makers of voices, noises and mixtures share."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import fft, signal

SAMPLERATE = 16_000

Random = np.random.Generator


def read(path: Path) -> np.ndarray:
    audio, samplerate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(audio[:, 0] - audio[:, 0].mean(), samplerate, SAMPLERATE)


def samples(seconds: float) -> int:
    return round(seconds * SAMPLERATE)


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def amplitude(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 20))


def at_level(level_db: float, audio: np.ndarray) -> np.ndarray:
    """With that RMS, where 0 dB is 1."""
    audio = audio.astype(np.float32, copy=False)
    return audio * (amplitude(level_db) / (np.sqrt(np.mean(audio**2)) + np.float32(1e-9)))


def wander(random: Random, points: float, length: int) -> np.ndarray:
    """A random curve of about unit size through that many points."""
    knots = random.standard_normal(round(points) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def repeated(period: np.ndarray, pitch_hz: np.ndarray) -> np.ndarray:
    """One period of a wave, played over and over at the pitch that is given for each sample."""
    return period[(np.cumsum(pitch_hz) / SAMPLERATE * len(period)).astype(int) % len(period)]


GRID_HZ = np.linspace(0, SAMPLERATE / 2, 513)


def colour(random: Random, tilt_db: float, ripple_db: float, hz: np.ndarray = GRID_HZ) -> np.ndarray:
    """Gains with a tilt per octave about 1 kHz, and smooth random ripples."""
    octaves = np.log2((hz + 60) / 1000)
    ripples = np.interp(octaves, np.linspace(-4, 3, 64), wander(random, int(random.integers(3, 14)), 64))
    return (10 ** ((tilt_db * octaves + ripple_db * ripples) / 20)).astype(np.float32)


def response(gains: np.ndarray) -> np.ndarray:
    """The minimum-phase filter with those gains on GRID_HZ, as a microphone's is."""
    cepstrum = fft.irfft(np.log(gains + 1e-5))
    cepstrum[1 : len(gains) - 1] *= 2
    cepstrum[len(gains) :] = 0
    return fft.irfft(np.exp(fft.rfft(cepstrum))).astype(np.float32)


def room(random: Random, wet: float, seconds: float) -> np.ndarray:
    """A response: the direct sound, a few early echoes, and a tail whose treble dies first."""
    taps = samples(seconds)
    decay = np.exp(-7 * np.arange(taps) / taps)
    hiss = random.standard_normal(taps)
    tail = (0.3 * signal.lfilter([1], [1, -0.8], hiss) + hiss * decay ** random.uniform(0, 1)) * decay
    tail[: random.integers(20, 200)] = 0
    tail[random.integers(20, min(taps, 900), 6)] += 8 * random.standard_normal(6)
    tail *= wet / np.linalg.norm(tail)
    tail[0] = 1
    return tail


def filtered(audio: np.ndarray, taps: np.ndarray) -> np.ndarray:
    return signal.oaconvolve(audio.astype(np.float32), taps.astype(np.float32))[: len(audio)]


def hiss(random: Random, length: int, gains: np.ndarray) -> np.ndarray:
    return filtered(random.standard_normal(length + len(gains), np.float32), response(gains))[len(gains) :]
