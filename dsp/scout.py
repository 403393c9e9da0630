"""Listens ahead through a recording, so that each piece of it starts with atoms learned from elsewhere."""

from dataclasses import replace

from voxsieve.dsp.dictionary.dictionary import Dictionary
from voxsieve.dsp.enhancer import Enhancer
from voxsieve.dsp.limits import Floats
from voxsieve.dsp.settings import Settings

GLIMPSE_SECONDS = 3  # of each piece after the first; the scout has one thread, so it must be far quicker


class Scout:
    """Is shown the pieces in order, by one thread. So its work does not depend on how many threads follow."""

    def __init__(self, samplerate: int, dictionary: Dictionary | None, settings: Settings) -> None:
        self._ears = Enhancer(samplerate, dictionary, replace(settings, lookahead_ms=0))
        self._first = True

    def enhancer_for(self, piece: Floats) -> Enhancer:
        """One with hindsight, that knows what was learned up to the end of `piece`."""
        ears, glimpse = self._ears, GLIMPSE_SECONDS * self._ears.samplerate
        enhancer = Enhancer(ears.samplerate, ears.dictionary, ears.settings, hindsight=True)
        if ears.settings.learn:
            for start in range(0 if self._first else max(len(piece) - glimpse, 0), len(piece), glimpse):
                ears.process(piece[start : start + glimpse])
            enhancer.learn_from(ears)
        self._first = False
        return enhancer
