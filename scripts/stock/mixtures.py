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
        self._noises = [*made, *noises.items()]
        turns = [1.0] * len(made) + [
            min(12, 1.3 * np.sqrt(len(audio) / SAMPLERATE)) for audio in noises.values()
        ]
        self._noise_odds = np.divide(turns, sum(turns))

    def voice(self, random: Random) -> Source:
        name, audio = self._voices[random.choice(len(self._voices), p=self._voice_odds)]
        gains = colour(random, FRAMING.bin_hz, random.normal(-0.5, 1.3), random.uniform(0, 4))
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
            for start in random.integers(-SAMPLERATE, frames, random.integers(3)).tolist() + [
                0
            ] * random.integers(2):
                audio = _with_pause(audio, max(start, 0), round(random.uniform(0.1, 0.9) * SAMPLERATE))
            if random.random() < 0.3:
                audio = in_a_room(random, audio, log_uniform(random, 0.05, 0.5), random.uniform(0.1, 0.5))
        spectra = Analyser(FRAMING, 1).analyse(audio[:, None])[1] * source.gains
        return spectra / np.float32(np.sqrt(np.mean(np.abs(spectra) ** 2)) + 1e-9)

    def mixture(self, random: Random, hops: int, voice: Source, noise: Source, snr_db: float) -> Mixture:
        speech = self.spectra(random, voice, hops, talking=True)
        sound = self.spectra(random, noise, hops)
        for _ in range(random.integers(3)):
            sound += np.float32(log_uniform(random, 0.03, 0.7)) * self.spectra(
                random, self.noise(random), hops
            )
        sound *= np.float32(10 ** (-snr_db / 20) / np.sqrt(np.mean(np.abs(sound) ** 2) + 1e-9))
        if random.random() < 0.15:  # a telephone, a headset or a codec
            line = 1 / (1 + (FRAMING.bin_hz / random.uniform(3400, 7500)) ** 30) + 1e-3
            speech, sound = speech * line.astype(np.float32), sound * line.astype(np.float32)
        mels = self.bands.magnitudes
        return Mixture(Windower().windows(mels(speech + sound)), mels(speech), mels(sound))


def _with_pause(audio: np.ndarray, near: int, frames: int) -> np.ndarray:
    """Open a silence at the quietest moment of the half second after `near`, or at the very start."""
    nearby = audio[near : near + SAMPLERATE // 2]
    if len(nearby) < SAMPLERATE // 2:
        return audio
    cut = near + 160 * int(np.argmin(nearby.reshape(-1, 160).std(axis=1)))
    before = audio[:cut] if near else audio[:0]
    return np.concatenate([before, np.zeros(frames, np.float32), audio[cut:], audio])[: len(audio)]
