"""Endless random mixtures of speech and noise, with the truth about each."""

from typing import NamedTuple

import numpy as np
import soxr

from stock import synthetic
from stock.packages import SAMPLERATE, Sounds
from stock.synthetic import Random, colour, in_a_room, log_uniform
from voxsieve.dsp.framing import Analyser, Framing, Spectra
from voxsieve.dsp.mel import MelBands, Windower

FRAMING = Framing(SAMPLERATE)
FULL_UP_TO_HZ = 6800
LOW_VOICES = ("Festvox ru", "Asterisk it")  # the only men who read sentences, so they get more turns


class Mixture(NamedTuple):
    """Mel magnitudes, frame by frame."""

    windows: np.ndarray
    speech: np.ndarray
    noise: np.ndarray


class Source(NamedTuple):
    """A recording, as one talker or one place: played at its own speed, through its own microphone."""

    name: str
    audio: np.ndarray
    speed: float
    gains: np.ndarray

    def stretch(self, random: Random, frames: int) -> np.ndarray:
        start, length = random.integers(len(self.audio)), round(frames * self.speed) + 99
        piece = self.audio.take(np.arange(start, start + length), mode="wrap")
        played = soxr.resample(
            piece, SAMPLERATE * self.speed, SAMPLERATE, "LQ" if self.speed < 0.85 else "MQ"
        )[:frames]
        return played / (played.std() + 1e-9)


class Mixer:
    def __init__(
        self, sentences: Sounds, words: Sounds, noises: Sounds, band_hz: np.ndarray, random: Random
    ) -> None:
        self.bands = MelBands(band_hz, FRAMING)
        self._voices = list((sentences | words).items())
        turns = [(16 if name in LOW_VOICES else 6) if name in sentences else 1 for name, _ in self._voices]
        self._voice_odds = np.divide(turns, sum(turns))

        def talk(random: Random, frames: int) -> np.ndarray:
            return self.voice(random).stretch(random, frames)

        made = [
            (maker.__name__, maker(random, talk).astype(np.float32))
            for maker, count in synthetic.MAKERS.items()
            for _ in range(count)
        ]
        self._hiss = _spectra(random.standard_normal(300 * SAMPLERATE, np.float32))
        self._noises = [*made, *noises.items()]
        turns = [1.0] * len(made) + [
            min(12, 1.3 * np.sqrt(len(audio) / SAMPLERATE)) for audio in noises.values()
        ]
        self._noise_odds = np.divide(turns, sum(turns))

    def voice(self, random: Random) -> Source:
        name, audio = self._voices[random.choice(len(self._voices), p=self._voice_odds)]
        gains = colour(random, FRAMING.bin_hz, random.normal(0.2, 1.1), random.uniform(0, 3.5))
        return Source(name, audio, log_uniform(random, 0.8, 1.18), gains)

    def noise(self, random: Random) -> Source:
        name, audio = self._noises[random.choice(len(self._noises), p=self._noise_odds)]
        gains = colour(random, FRAMING.bin_hz, random.normal(0, 1.5), random.uniform(0, 5))
        return Source(name, audio, log_uniform(random, 0.75, 1.3), gains)

    def spectra(self, random: Random, source: Source, hops: int, talking: bool = False) -> Spectra:
        """A stretch of the source, at unit power."""
        frames = hops * FRAMING.hop_samples
        audio = source.stretch(random, frames)
        if talking:
            for start in random.integers(1, frames, random.integers(4)).tolist() + [0] * (
                random.random() < 0.6
            ):
                audio = _with_pause(audio, start, round(random.uniform(0.15, 1.0) * SAMPLERATE))
            if random.random() < 0.25:
                audio = in_a_room(random, audio, log_uniform(random, 0.05, 0.5), random.uniform(0.1, 0.5))
        spectra = _spectra(audio)
        # G.722 and slow playback leave the top empty. Fill it from below, or it would be learnt as noise.
        top = int(np.searchsorted(FRAMING.bin_hz, min(FULL_UP_TO_HZ * source.speed, 7300)))
        missing = spectra.shape[-1] - top
        spectra[..., top:] = spectra[..., top - missing : top] * np.float32(0.6)
        return _at(0, spectra * source.gains)

    def rumble(self, random: Random, hops: int) -> Spectra:
        """The floor of every real room and microphone, at unit power."""
        start, slope = random.integers(len(self._hiss) - hops), random.uniform(1, 2.5)
        gains = (1 + FRAMING.bin_hz / log_uniform(random, 15, 120)) ** -slope + log_uniform(
            random, 1e-4, 5e-3
        )
        return _at(0, self._hiss[start : start + hops] * gains.astype(np.float32))

    def mixture(self, random: Random) -> Mixture:
        """A few seconds of one voice and up to three noises; now and then nearly clean."""
        voice, noise = self.voice(random), self.noise(random)
        snr_db = random.uniform(25, 60) if random.random() < 0.1 else random.uniform(-3, 22)
        hops = random.integers(200, 750)
        speech = self.spectra(random, voice, hops, talking=True)
        while not speech.any():  # all pauses
            speech = self.spectra(random, voice, hops, talking=True)
        sound = self.spectra(random, noise, hops)
        for _ in range(random.integers(3)):
            sound += np.float32(log_uniform(random, 0.03, 0.7)) * self.spectra(
                random, self.noise(random), hops
            )
        sound = _at(-snr_db, sound)
        if random.random() < 0.4:
            sound = _at(-snr_db, sound + _at(random.uniform(-10, 12) - snr_db, self.rumble(random, hops)))
        if random.random() < 0.6:
            speech += _at(random.uniform(-45, -22), self.rumble(random, hops))
        if random.random() < 0.1:  # a telephone, a headset or a codec
            line = 1 / (1 + (FRAMING.bin_hz / random.uniform(3400, 7500)) ** 30) + 1e-3
            speech, sound = speech * line.astype(np.float32), sound * line.astype(np.float32)
        mels = self.bands.magnitudes
        return Mixture(Windower().windows(mels(speech + sound)), mels(speech), mels(sound))


def _spectra(audio: np.ndarray) -> Spectra:
    return Analyser(FRAMING, 1).analyse(audio[:, None])[1]


def _at(level_db: float, spectra: Spectra) -> Spectra:
    return spectra * np.float32(
        10 ** (level_db / 20) / (np.linalg.norm(spectra) / np.sqrt(spectra.size) + 1e-9)
    )


def _with_pause(audio: np.ndarray, near: int, frames: int) -> np.ndarray:
    """Open a silence at the quietest moment of the half second after `near`, or at the very start."""
    nearby = audio[near : near + SAMPLERATE // 2]
    if len(nearby) < SAMPLERATE // 2:
        return audio
    cut = near + 160 * int(np.argmin(nearby.reshape(-1, 160).std(axis=1)))
    before = audio[:cut] if near else audio[:0]
    return np.concatenate([before, np.zeros(frames, np.float32), audio[cut:], audio])[: len(audio)]
