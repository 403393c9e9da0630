"""Sounds and measures for the tests. The voices are credited in assets/CREDITS.md."""

from pathlib import Path

import numpy as np
import soundfile
import soxr


def _voice(name, samplerate):
    audio, recorded_rate = soundfile.read(Path(__file__).parent / "data" / f"{name}.flac", dtype="float32")
    return soxr.resample(audio, recorded_rate, samplerate)


def speech(samplerate=16_000):
    """10 s of a man reading."""
    return _voice("reading", samplerate)[: 10 * samplerate]


def more_speech(samplerate=16_000):
    """14 s more of the same reader."""
    return _voice("reading", samplerate)[10 * samplerate :]


def other_speech(samplerate=16_000):
    """9 s of another talker."""
    return _voice("cards", samplerate)


def noise(frames, seed=0):
    """Pink, with an RMS of 1."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(frames))
    pink = np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + frames / 400), frames)
    return (pink / pink.std()).astype(np.float32)


def rms(audio):
    return float(np.sqrt(np.mean(np.square(audio, dtype=np.float64))))


def mix(speech, noise, snr_db):
    return (speech + noise * (rms(speech) / rms(noise) * 10 ** (-snr_db / 20))).astype(np.float32)


def si_sdr(clean, estimate):
    clean, estimate = np.ravel(clean).astype(float), np.ravel(estimate).astype(float)
    target = clean * (clean @ estimate) / (clean @ clean)
    return 20 * np.log10(rms(target) / max(rms(estimate - target), 1e-30))
