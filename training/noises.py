"""Made-up noises, for the kinds that the packages lack. Each maker returns one clip."""

from collections.abc import Callable

import numpy as np
import soxr
from scipy import signal

from training.sound import (
    SAMPLERATE,
    Random,
    colour,
    filtered,
    hiss,
    log_uniform,
    repeated,
    response,
    room,
    wander,
)

SECONDS = 14
LENGTH = SECONDS * SAMPLERATE
TIME = np.arange(LENGTH, dtype=np.float32) / SAMPLERATE

Talk = Callable[[Random, int], np.ndarray]


def steady(random: Random, _: Talk) -> np.ndarray:
    return hiss(random, LENGTH, colour(random, random.uniform(-9, 1), random.uniform(0, 6)))


def mains(random: Random, talk: Talk) -> np.ndarray:
    """Hum and buzz, from a ground loop or a transformer."""
    hz = random.choice([50, 60]) + random.normal(0, 0.1)
    harmonics = np.arange(1, round(log_uniform(random, 4, 100)))
    levels = np.exp(0.6 * random.standard_normal(len(harmonics))) * harmonics ** -random.uniform(0.3, 1.5)
    levels[random.integers(2) :: 2] *= log_uniform(random, 0.02, 1)
    period = np.fft.irfft([0, *levels * np.exp(2j * np.pi * random.random(len(levels)))], 4096)
    tone, rest = period[(np.arange(LENGTH) * hz / SAMPLERATE * 4096).astype(int) % 4096], steady(random, talk)
    return tone / tone.std() + log_uniform(random, 0.01, 1) * rest / rest.std()


def swelling(random: Random, talk: Talk) -> np.ndarray:
    """Traffic, wind and waves: a few colours that come and go."""
    clips = (steady(random, talk) for _ in range(3))
    swells = (
        np.exp(random.uniform(0.3, 1.2) * wander(random, log_uniform(random, 3, 70), LENGTH))
        for _ in range(3)
    )
    return np.sum([clip / clip.std() * swell for clip, swell in zip(clips, swells, strict=True)], axis=0)


def engine(random: Random, talk: Talk) -> np.ndarray:
    pitch = log_uniform(random, 25, 400) * np.exp(
        log_uniform(random, 0.001, 0.15) * wander(random, 10, LENGTH)
    )
    tone, rest = _buzz(random, pitch, most_harmonics=60, slope=random.uniform(0.3, 1.5)), steady(random, talk)
    throb = 1 + random.random() * np.sin(2 * np.pi * log_uniform(random, 3, 40) * TIME)
    return tone + log_uniform(random, 0.05, 2) * throb * rest / rest.std()


def revving(random: Random, talk: Talk) -> np.ndarray:
    """Saws, drills and mopeds: a rough buzz that glides about the pitch of speech."""
    throttle = np.tanh(random.uniform(0.5, 3) * wander(random, log_uniform(random, 4, 30), LENGTH))
    roughness = log_uniform(random, 0.001, 0.03) * wander(random, 900, LENGTH)
    pitch = log_uniform(random, 70, 260) * np.exp(random.uniform(0.03, 0.45) * throttle + roughness)
    tone, rest = _buzz(random, pitch, most_harmonics=100, slope=random.uniform(0, 1)), steady(random, talk)
    sound = (tone + log_uniform(random, 0.1, 1) * rest / rest.std()) * np.exp(random.random() * throttle)
    return filtered(sound, response(colour(random, -1, 6)))


def _buzz(random: Random, pitch_hz: np.ndarray, most_harmonics: int, slope: float) -> np.ndarray:
    harmonics = np.arange(1, min(most_harmonics, int(7500 / pitch_hz.max())))
    period = np.fft.irfft([0, *(random.standard_normal(len(harmonics)) * harmonics**-slope)], 4096)
    return repeated(period, pitch_hz) / period.std()


def _scattered(random: Random, per_second: float, event: Callable[[], np.ndarray]) -> np.ndarray:
    clip = np.zeros(LENGTH)
    for start in random.integers(0, LENGTH - SAMPLERATE // 4, 2 + round(SECONDS * per_second)):
        sound = event()[: LENGTH - start]
        clip[start : start + len(sound)] += sound * np.exp(0.6 * random.standard_normal())
    return filtered(clip, room(random, log_uniform(random, 0.1, 1), random.uniform(0.1, 0.8)))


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
        pitch = hz * np.exp(glide * wander(random, int(random.integers(1, 6)), length))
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
    carrier = filtered(carrier, response(colour(random, random.uniform(0, 6), 6)))
    envelope, start, gap, attack = (
        np.full(LENGTH, 0.01),
        0,
        log_uniform(random, 1, 5),
        random.uniform(0.03, 0.5),
    )
    while start < LENGTH:
        length = round(seconds * random.uniform(0.6, 1.4) * SAMPLERATE)
        shape = np.interp(np.linspace(0, 1, length), (0, attack, 1), (0, 1, 0)) ** 2
        envelope[start : start + length] += (shape * random.uniform(0.3, 1))[: LENGTH - start]
        start += round(length * gap * random.uniform(0.7, 1.3))
    grain = np.exp(random.random() * wander(random, 2600, LENGTH))
    return filtered(carrier * envelope * grain, room(random, log_uniform(random, 0.1, 1), 0.4))


def thumps(random: Random, _: Talk) -> np.ndarray:
    """Wind and breath on the microphone, and bumps on its desk: sudden, and deeper than speech."""
    hz, seconds = log_uniform(random, 8, 160), log_uniform(random, 0.04, 0.9)
    slope = signal.butter(random.integers(1, 4), hz, output="sos", fs=SAMPLERATE)

    def thump() -> np.ndarray:
        time = TIME[: round(3 * seconds * SAMPLERATE)] / (seconds * random.uniform(0.1, 0.5))
        return signal.sosfilt(slope, random.standard_normal(len(time)) * time * np.exp(-time))

    return _scattered(random, log_uniform(random, 0.3, 1.5) / seconds**0.5, thump)


def babble(random: Random, talk: Talk) -> np.ndarray:
    crowd = np.sum(
        [talk(random, LENGTH) * random.uniform(0.4, 1) for _ in range(random.integers(4, 12))], axis=0
    )
    return filtered(crowd, room(random, log_uniform(random, 0.7, 4), random.uniform(0.3, 1.2)))


def cries(random: Random, talk: Talk) -> np.ndarray:
    """Infants and animals: speech played far too fast."""
    speed = random.uniform(2.4, 3.4)
    fast = soxr.resample(talk(random, round(LENGTH * speed) + 99), SAMPLERATE * speed, SAMPLERATE)[:LENGTH]
    return filtered(fast * np.clip(2 * wander(random, 25, LENGTH), 0.02, 1), room(random, 0.7, 0.5))


# How many clips of each are made for a shard of mixtures.
MAKERS = {
    steady: 8,
    mains: 5,
    swelling: 8,
    babble: 18,
    engine: 3,
    revving: 5,
    calls: 6,
    clatter: 7,
    bursts: 9,
    thumps: 5,
    cries: 3,
}
VOICE_LIKE = revving, engine, calls, cries
