"""Teaches a dictionary sample by sample, and says what was heard in any that is not what it should be."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from voxsieve.dsp import Dictionary
from voxsieve.dsp.dictionary.dictionary import Teaching
from voxsieve.dsp.dictionary.samples import listen_to


class Lessons:
    """Give it the voices first: what becomes of a talker depends on them. `tell` gets one line at a time."""

    def __init__(self, dictionary: Dictionary, tell: Callable[[str], object]) -> None:
        self.dictionary, self._tell = dictionary, tell

    def voice(self, audio: ArrayLike, samplerate: int, name: str) -> None:
        sample = listen_to(audio, samplerate, self.dictionary.band_hz)
        self.dictionary = self.dictionary.with_voice_in(sample, name)
        if not sample.has_voice:
            self._tell(f"{name}: no voice in this sample, so it is not used")

    def noise(self, audio: ArrayLike, samplerate: int, name: str) -> None:
        sample = listen_to(audio, samplerate, self.dictionary.band_hz)
        before, self.dictionary = self.dictionary, self.dictionary.with_noise_in(sample, name)
        if self.dictionary is before:
            self._tell(f"{name}: this sounds like the voice to keep, so it is not used as noise")
        elif sample.is_talk and Teaching.VOICE in self.dictionary.teaching:
            self._tell(f"{name}: someone is talking in this sample, and will be removed")
        elif sample.is_talk:
            self._tell(
                f"{name}: someone is talking in this sample; as no voice to keep is taught, "
                "they are removed only where they talk over someone else"
            )
