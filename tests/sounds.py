"""Sounds and measures for the tests. The voices are credited in assets/CREDITS.md."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from voxsieve.dsp import Enhancer, Settings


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


def level_db(clean, output):
    """How much of `clean` is in `output`."""
    return 20 * np.log10(max(np.dot(clean, output) / np.dot(clean, clean), 1e-9))


def live(audio, samplerate=16_000, dictionary=None, **settings):
    """Through the stream, with the delay taken off."""
    enhancer = Enhancer(samplerate, dictionary, Settings(**settings))
    return np.concatenate([enhancer.process(audio), enhancer.flush()])[enhancer.latency :]


def vowel(seconds, pitch_hz, vibrato=0.0, formants=(700, 1150, 2600), samplerate=16_000):
    """Harmonics under three resonances, with an RMS of 1."""
    time = np.arange(round(seconds * samplerate)) / samplerate
    phase = 2 * np.pi * np.cumsum(pitch_hz * (1 + vibrato * np.sin(2 * np.pi * 5.5 * time))) / samplerate
    hz = np.arange(1, 5000 // pitch_hz) * pitch_hz
    levels = np.prod([1 / (1 - (hz / peak) ** 2 + 90j * hz / peak**2) for peak in formants], axis=0) / hz
    sound = (levels @ np.exp(1j * np.outer(hz / pitch_hz, phase))).real
    return (sound / sound.std()).astype(np.float32)


def clatter(seconds, seed=0, samplerate=16_000):
    """The same few things, struck about four times a second."""
    random, time = np.random.default_rng(seed), np.arange(samplerate // 4) / samplerate
    things = [sum(np.sin(2 * np.pi * k * hz * time) for k in (1, 2.3, 3.9)) for hz in (310, 520, 870)]
    sound = np.zeros(round(seconds * samplerate) + len(time))
    for start in random.integers(len(sound) - len(time), size=round(4 * seconds)):
        sound[start : start + len(time)] += things[random.integers(3)] * np.exp(-time / 0.06)
    return sound[: -len(time)].astype(np.float32)
