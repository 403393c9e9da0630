"""A sample to teach with, and what the gain model hears in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from voxsieve.dsp.dictionary.exemplars import (
    RANGE_DB,
    Cuttings,
    Recording,
    from_frames,
    mel_frames,
    sounding_ends,
)
from voxsieve.dsp.floats import TINY, Floats
from voxsieve.dsp.gain.model import gain_model
from voxsieve.dsp.kinds import Kind
from voxsieve.dsp.limits import MIN_SAMPLE_SECONDS
from voxsieve.dsp.spectrum.layout import FRAMES_PER_SECOND
from voxsieve.dsp.spectrum.mel import windows_ending

MOST_FRAMES, STRETCH_FRAMES = 6000, 500  # of a longer sample, evenly spread stretches are heard
SPOKEN = 0.5  # a frame is speech if the model keeps this share of its power
VOICE_SHARE, TALK_SHARE = 0.5, 0.7  # of the power that is speech; a voice 5 dB over its noise has 0.7
VOWELS_DB, COMPARED_WINDOWS, SYLLABLE_FRAMES = 15, 600, 40
SAME_SPEAKER = 0.28  # one speaker scores about 0.4, and two about 0.1
TALKER_PITCH_STEPS = 4  # or a long voice sample would explain a talker better than a short one of their own


@dataclass(frozen=True)
class Sample:
    mels: Floats  # (frames, bands)
    gains: Floats  # what the gain model keeps of them
    band_hz: Floats

    @cached_property
    def speech_share(self) -> float:
        powers, kept = (np.sum(np.square(part, dtype=float), axis=1) for part in (self.mels, self._speech))
        return float(kept[kept > SPOKEN * powers].sum() / powers.sum())

    @property
    def has_voice(self) -> bool:
        return self.speech_share > VOICE_SHARE

    @property
    def is_talk(self) -> bool:
        return self.speech_share > TALK_SHARE

    def is_spoken_by(self, speaker: Floats, weights: Floats) -> bool:
        """Whether its windows are about as near to a speaker's, given in order, as to each other."""
        ends = sounding_ends(self._speech, VOWELS_DB)[::2][:COMPARED_WINDOWS]
        apart = np.abs(ends - ends[:, None]) > SYLLABLE_FRAMES
        # The speaker's windows go in stretches as long as the sample: a larger choice is always nearer.
        stretch = min(int(apart.sum() / max(len(ends), 1)), len(speaker))
        if not stretch:
            return False
        own, heard, theirs = (
            (windows * weights).reshape(len(windows), -1)
            for windows in (
                windows_ending(self._speech, ends),
                windows_ending(self.mels, ends),
                speaker[: len(speaker) // stretch * stretch],
            )
        )
        clear = (own / (heard + TINY)) ** 2  # only what stands over the noise is compared

        def likeness(others: Floats) -> Floats:
            return (clear * np.sqrt(own)) @ np.sqrt(others).T / np.sqrt(clear @ others.T + TINY)

        nearest = likeness(theirs).reshape(len(own), -1, stretch).max(axis=2)
        return bool(np.mean(nearest > (likeness(own) * apart).max(axis=1, keepdims=True)) > SAME_SPEAKER)

    def voice_cuttings(self, name: str) -> Cuttings:
        """From the speech alone, so that the room's noise is not taught as the voice."""
        return from_frames(
            self._speech, sounding_ends(self._speech, RANGE_DB[Kind.MY_VOICE]), self.band_hz, name
        )

    def noise_cuttings(self, name: str) -> Cuttings:
        return noise_cuttings(self.mels, self.band_hz, name, self.is_talk)

    @cached_property
    def _speech(self) -> Floats:
        return self.mels * self.gains


def noise_cuttings(mels: Floats, band_hz: Floats, name: str, is_talk: bool) -> Cuttings:
    ends = sounding_ends(mels, RANGE_DB[Kind.MY_NOISE])
    return from_frames(mels, ends, band_hz, name, TALKER_PITCH_STEPS if is_talk else 1)


def listen_to(audio: ArrayLike, samplerate: int, band_hz: Floats) -> Sample:
    """Raises ValueError for a sample that is silent or too short."""
    mels = mel_frames(Recording(audio, samplerate, ""), band_hz)
    seconds = len(mels) / FRAMES_PER_SECOND
    if seconds < MIN_SAMPLE_SECONDS:
        raise ValueError(
            f"the sample is too short: {seconds:.2f} s, and at least {MIN_SAMPLE_SECONDS} s is needed"
        )
    ends = sounding_ends(mels, RANGE_DB[Kind.MY_NOISE])
    if not len(ends):
        raise ValueError("the sample is silent; check the microphone and its level")
    if len(mels) > MOST_FRAMES:
        places = np.linspace(0, len(ends) - 1, MOST_FRAMES // STRETCH_FRAMES).astype(int)
        frames = ends[places, None] + np.arange(-STRETCH_FRAMES // 2, STRETCH_FRAMES // 2)
        mels = mels[np.unique(frames.clip(0, len(mels) - 1))]
    return Sample(mels, gain_model().gains_without_fit(mels), band_hz)
