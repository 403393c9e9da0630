"""Made-up noises, for the kinds that the packages lack. Each maker returns one clip."""

from collections.abc import Callable

import numpy as np
import soxr
from scipy import signal

from stock.packages import SAMPLERATE

FRAMES = 8 * SAMPLERATE
TIME = np.arange(FRAMES) / SAMPLERATE

Random = np.random.Generator
Talk = Callable[[Random, int], np.ndarray]


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def wander(random: Random, points: float, length: int = FRAMES) -> np.ndarray:
    """A random curve of about unit size through that many points."""
    knots = random.standard_normal(round(points) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def colour(random: Random, hz: np.ndarray, tilt_db: float, ripple_db: float) -> np.ndarray:
    """Gains with a tilt per octave about 1 kHz, and smooth random ripples."""
    octaves = np.log2((hz + 60) / 1000)
    ripples = np.interp(octaves, np.linspace(-4, 3, 64), wander(random, random.integers(3, 14), 64))
    return (10 ** ((tilt_db * octaves + ripple_db * ripples) / 20)).astype(np.float32)


def in_a_room(random: Random, audio: np.ndarray, wet: float, seconds: float) -> np.ndarray:
    taps = round(seconds * SAMPLERATE)
    tail = random.standard_normal(taps) * np.exp(-7 * np.arange(taps) / taps)
    tail *= wet / np.linalg.norm(tail)
    tail[0] = 1
    return signal.oaconvolve(audio.astype(np.float32), tail.astype(np.float32))[: len(audio)]


def steady(random: Random, _: Talk) -> np.ndarray:
    hz = np.fft.rfftfreq(FRAMES, 1 / SAMPLERATE)
    gains = colour(random, hz, random.uniform(-8, 1), random.uniform(1, 6))
    return np.fft.irfft(np.fft.rfft(random.standard_normal(FRAMES)) * gains)


def swelling(random: Random, talk: Talk) -> np.ndarray:
    """Traffic, wind and waves: a few colours that come and go."""
    clips = (steady(random, talk) for _ in range(3))
    swells = (np.exp(random.uniform(0.3, 1.2) * wander(random, log_uniform(random, 2, 40))) for _ in range(3))
    return np.sum([clip / clip.std() * swell for clip, swell in zip(clips, swells, strict=True)], axis=0)


def engine(random: Random, talk: Talk) -> np.ndarray:
    pitch = log_uniform(random, 25, 400) * np.exp(log_uniform(random, 0.001, 0.15) * wander(random, 6))
    cycles = np.cumsum(pitch) / SAMPLERATE
    harmonics = np.arange(1, min(60, int(7500 / pitch.max())))
    shape = np.fft.irfft(
        [0, *(random.standard_normal(len(harmonics)) * harmonics ** -random.uniform(0.3, 1.5))], 4096
    )
    tone, hiss = shape[(cycles * 4096).astype(int) % 4096], steady(random, talk)
    throb = 1 + random.random() * np.sin(2 * np.pi * log_uniform(random, 3, 40) * TIME)
    return tone / tone.std() + log_uniform(random, 0.05, 2) * throb * hiss / hiss.std()


def _scattered(random: Random, per_second: float, event: Callable[[], np.ndarray]) -> np.ndarray:
    clip = np.zeros(FRAMES)
    for start in random.integers(0, FRAMES - SAMPLERATE // 4, 2 + round(8 * per_second)):
        sound = event()[: FRAMES - start]
        clip[start : start + len(sound)] += sound * np.exp(0.6 * random.standard_normal())
    return in_a_room(random, clip, log_uniform(random, 0.1, 1), random.uniform(0.1, 0.8))


def calls(random: Random, _: Talk) -> np.ndarray:
    """Birds, squeaks, beeps and sirens: tones above the pitch of speech."""
    hz, seconds, glide = (
        log_uniform(random, 380, 5000),
        log_uniform(random, 0.05, 1),
        log_uniform(random, 0.003, 0.3),
    )
    partials = random.random(6) * log_uniform(random, 0.05, 1.2) ** np.arange(6)

    def call() -> np.ndarray:
        length = round(seconds * random.uniform(0.5, 1.5) * SAMPLERATE)
        pitch = hz * np.exp(glide * wander(random, random.integers(1, 6), length))
        phase = 2 * np.pi * np.cumsum(pitch) / SAMPLERATE
        tone = sum(level * np.sin(k * phase) * (k * pitch < 7800) for k, level in enumerate(partials, 1))
        return tone * signal.windows.tukey(length, random.uniform(0.1, 1))

    return _scattered(random, log_uniform(random, 0.2, 1) / seconds**0.7, call)


def clatter(random: Random, _: Talk) -> np.ndarray:
    """Dishes, knocks, drips and plucked notes: struck things that ring."""
    low, ring, roughness = (
        log_uniform(random, 60, 2500),
        log_uniform(random, 0.004, 0.2),
        log_uniform(random, 0.05, 5),
    )

    def strike() -> np.ndarray:
        time = TIME[: round(5 * ring * SAMPLERATE) + 200]
        modes = (np.sin(2 * np.pi * log_uniform(random, low, min(7500, 12 * low)) * time) for _ in range(5))
        knock = roughness * random.standard_normal(len(time)) * np.exp(-time / min(ring, 0.02))
        return sum(random.random() * mode for mode in modes) * np.exp(-time / ring) + knock

    return _scattered(random, log_uniform(random, 0.7, 12), strike)


def bursts(random: Random, talk: Talk) -> np.ndarray:
    """Breaths, brushes, chewing, barks and shakers: one kind of sound, switched on and off."""
    carrier, seconds = (
        (engine if random.random() < 0.2 else steady)(random, talk),
        log_uniform(random, 0.04, 0.6),
    )
    hz = np.fft.rfftfreq(FRAMES, 1 / SAMPLERATE)
    carrier = np.fft.irfft(np.fft.rfft(carrier) * colour(random, hz, random.uniform(0, 6), 6))
    envelope, start, gap, attack = (
        np.full(FRAMES, 0.01),
        0,
        log_uniform(random, 1, 5),
        random.uniform(0.03, 0.5),
    )
    while start < FRAMES:
        length = round(seconds * random.uniform(0.6, 1.4) * SAMPLERATE)
        shape = np.interp(np.linspace(0, 1, length), (0, attack, 1), (0, 1, 0)) ** 2
        envelope[start : start + length] += (shape * random.uniform(0.3, 1))[: FRAMES - start]
        start += round(length * gap * random.uniform(0.7, 1.3))
    grain = np.exp(random.random() * wander(random, 1500))
    return in_a_room(random, carrier * envelope * grain, log_uniform(random, 0.1, 1), 0.4)


def babble(random: Random, talk: Talk) -> np.ndarray:
    crowd = np.sum(
        [talk(random, FRAMES) * random.uniform(0.4, 1) for _ in range(random.integers(3, 14))], axis=0
    )
    return in_a_room(random, crowd, log_uniform(random, 0.7, 4), random.uniform(0.3, 1.2))


def cries(random: Random, talk: Talk) -> np.ndarray:
    """Infants and animals: speech played far too fast."""
    speed = random.uniform(2.2, 3.2)
    fast = soxr.resample(talk(random, round(FRAMES * speed) + 99), SAMPLERATE * speed, SAMPLERATE)[:FRAMES]
    return in_a_room(random, fast * np.clip(2 * wander(random, 14), 0.02, 1), 0.7, 0.5)


# How many clips of each.
MAKERS = {
    steady: 100,
    swelling: 120,
    babble: 140,
    engine: 70,
    calls: 110,
    clatter: 100,
    bursts: 100,
    cries: 40,
}
