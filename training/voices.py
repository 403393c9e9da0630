"""Talkers: a recording played at its own speed through its own microphone, and the unusual things they do."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import soxr
from scipy import ndimage, signal

from training.sound import (
    GRID_HZ,
    SAMPLERATE,
    Random,
    at_level,
    colour,
    filtered,
    hiss,
    log_uniform,
    repeated,
    response,
    room,
    samples,
    wander,
)

HOP = 160
# The first three formants of a man's vowels, in Hz, after Peterson and Barney (1952); and a hum.
VOWELS = [
    (270, 2290, 3010),
    (530, 1840, 2480),
    (660, 1720, 2410),
    (730, 1090, 2440),
    (570, 840, 2410),
    (300, 870, 2240),
    (640, 1190, 2390),
    (490, 1350, 1690),
    (250, 1100, 2200),
]


class Source(NamedTuple):
    """A recording, as one talker or one place."""

    scene: np.ndarray
    sample: np.ndarray
    speed: float
    taps: np.ndarray

    def play(self, random: Random, length: int, sample: bool = False) -> np.ndarray:
        """At about unit power. A short recording comes round at another speed, so never quite the same."""
        audio, pieces, speed = self.sample if sample else self.scene, list[np.ndarray](), self.speed
        while (missing := length - sum(map(len, pieces))) > 0:
            needed = round(missing * speed) + 99
            start = random.integers(max(len(audio) - needed, 1 if pieces else len(audio) // 3, 1))
            piece = audio[start : start + needed].astype(np.float32)
            pieces.append(piece if speed == 1 else soxr.resample(piece, SAMPLERATE * speed, SAMPLERATE, "MQ"))
            speed = self.speed * random.uniform(0.95, 1.05)
        return at_level(0, filtered(np.concatenate(pieces)[:length], self.taps))


def source(random: Random, audio: np.ndarray, speed: float, taps: np.ndarray, scene_seconds: float) -> Source:
    """`scene_seconds` of the recording, or half of a short one, are kept from the sample; 0 shares all."""
    if not scene_seconds:
        return Source(audio, audio, speed, taps)
    own = min(samples(scene_seconds * speed) + 200, len(audio) // 2)
    start = int(random.integers(len(audio) - own))
    rest = np.concatenate([audio[start + own :][: samples(40)], audio[:start][-samples(40) :]])
    return Source(audio[start : start + own], rest, speed, taps)


def talker(random: Random, audio: np.ndarray, scene_seconds: float = 0) -> Source:
    speeds = [(1, 1), (0.82, 1.15), (0.68, 0.82), (1.15, 1.6)]
    speed = log_uniform(random, *speeds[random.choice(len(speeds), p=(0.2, 0.67, 0.08, 0.05))])
    gains = colour(random, random.normal(0, 1), random.uniform(0, 3))
    if random.random() < 0.15:  # a small microphone
        gains = gains / (1 + (log_uniform(random, 80, 350) / (GRID_HZ + 1)) ** 2)
    taps = response(gains)
    if random.random() < 0.2:
        taps = signal.fftconvolve(
            taps, room(random, log_uniform(random, 0.08, 1.5), random.uniform(0.15, 0.8))
        )
    return source(random, audio, speed, taps, scene_seconds)


def quietest(speech: np.ndarray, near: int) -> int:
    """The quietest moment of the half second after `near`."""
    nearby = speech[near : near + SAMPLERATE // 2]
    return near + HOP * int(np.argmin(nearby[: len(nearby) // HOP * HOP].reshape(-1, HOP).std(axis=1)))


def faded(sound: np.ndarray, length: int = HOP) -> np.ndarray:
    edges = np.arange(len(sound), dtype=np.float32)
    return sound * np.minimum(1, np.minimum(edges, edges[::-1]) / length)


def interrupted(speech: np.ndarray, near: int, sound: np.ndarray) -> np.ndarray:
    """With `sound` put in between two words, or at the very start."""
    cut = quietest(speech, near) if near else 0
    return np.concatenate([faded(speech[:cut]), sound, faded(speech[cut:])], dtype=np.float32)[: len(speech)]


def with_pauses(random: Random, speech: np.ndarray) -> np.ndarray:
    starts = random.integers(1, len(speech) - SAMPLERATE, random.integers(3)).tolist()
    for start in starts + [0] * (random.random() < 0.45):
        speech = interrupted(speech, start, np.zeros(samples(log_uniform(random, 0.15, 1.3))))
    return speech


def whispered(random: Random, speech: np.ndarray) -> np.ndarray:
    """The same formants, with breath in place of the voice."""
    spectra, breath = (
        signal.stft(sound, nperseg=256)[2] for sound in (speech, random.standard_normal(len(speech)))
    )
    envelope = np.sqrt(ndimage.gaussian_filter1d(np.abs(spectra) ** 2, random.uniform(1.2, 2.5), axis=0))
    envelope /= 1 + (random.uniform(200, 900) / (GRID_HZ[::4, None] + 1)) ** 2
    return at_level(0, signal.istft(envelope * breath)[1][: len(speech)])


def _vowel(random: Random, pitch_hz: np.ndarray, breath: np.ndarray | float) -> np.ndarray:
    """A buzz at that pitch, through the resonances of a mouth."""
    harmonics = np.arange(1, int(7800 / pitch_hz.max()))
    period = np.fft.irfft([0, *harmonics ** -random.uniform(0.2, 1.6)], 4096)
    buzz = repeated(period, pitch_hz)
    sound = buzz / buzz.std() + breath * random.standard_normal(len(buzz))
    formants = np.array([*VOWELS[random.integers(len(VOWELS))], 3400, 4400, 5500]) * random.uniform(
        0.92, 1.25
    )
    for hz in (formants * random.uniform(0.92, 1.08, 6))[: random.integers(3, 7)]:
        radius = np.exp(-np.pi * random.uniform(50, 130) * (1 + hz / 3000) / SAMPLERATE)
        sound = signal.lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / SAMPLERATE), radius**2], sound)
    return sound


def held_note(random: Random) -> np.ndarray:
    length = samples(random.uniform(1.5, 7))
    vibrato = np.sin(2 * np.pi * random.uniform(4, 7) * np.arange(length) / SAMPLERATE)
    bend = log_uniform(random, 0.001, 0.03) * vibrato + log_uniform(random, 0.001, 0.03) * wander(
        random, 8, length
    )
    sound = _vowel(random, log_uniform(random, 85, 520) * np.exp(bend), log_uniform(random, 0.002, 0.1))
    return sound * np.exp(random.uniform(0, 0.2) * wander(random, 8, length))


def laugh(random: Random) -> np.ndarray:
    length = samples(random.uniform(0.8, 2.5))
    beats = np.cumsum(random.uniform(4, 6.5) * np.exp(0.1 * wander(random, 6, length))) / SAMPLERATE % 1
    fall, bursts = np.linspace(0, -1, length), np.sin(np.pi * beats) ** random.uniform(2, 6)
    bend = random.uniform(0, 0.4) * fall + random.uniform(0, 0.25) * (bursts - beats)
    sound = _vowel(
        random, log_uniform(random, 150, 480) * np.exp(bend), random.uniform(0.05, 0.6) * (1.3 - bursts)
    )
    return sound * (bursts + random.uniform(0.02, 0.15)) * np.exp(random.uniform(0, 1.2) * fall)


def sibilant(random: Random) -> np.ndarray:
    gains = colour(random, 0, 4) / (1 + (random.uniform(2300, 5500) / (GRID_HZ + 1)) ** 6)
    return hiss(random, samples(random.uniform(0.2, 0.8)), gains + 0.01)


def with_feat(random: Random, speech: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Speech that breaks into a held note, a laugh or a long hiss."""
    feats: list[Callable[[Random], np.ndarray]] = [held_note, held_note, laugh, sibilant]
    feat = feats[random.integers(len(feats))]
    sound = at_level(random.uniform(-6, 6) - 7 * (feat is sibilant), filtered(feat(random), taps))
    start = int(random.integers(1, len(speech) // 2)) * (feat is sibilant or random.random() < 0.8)
    return interrupted(speech, start, faded(sound, samples(log_uniform(random, 0.01, 0.08))))
