import numpy as np
import pytest
import sounds
from rig import SAMPLERATE, Rig, lag

from voxsieve.dsp import warm_up


class Talk:
    """Real speech in steady noise."""

    def __init__(self):
        self.clean = sounds.speech(SAMPLERATE)
        self.noisy = sounds.mix(self.clean, sounds.noise(len(self.clean)), 0)
        self.looped = np.tile(self.noisy, 12)

    def gain_db(self, heard):
        """How much cleaner than `noisy` a stretch of it has become.

        Taken piece by piece, because a busy machine drops and splices blocks.
        """
        gains = []
        pieces = sorted(np.array_split(heard, len(heard) // (SAMPLERATE // 5)), key=np.std)
        for piece in pieces[len(pieces) // 2 :]:  # the quiet ones may hold no speech to line up by
            start = lag(self.clean, piece)
            clean, noisy = self.clean[start:][: len(piece)], self.noisy[start:][: len(piece)]
            if piece.any() and len(clean) == len(piece):
                gains.append(sounds.si_sdr(clean, piece) - sounds.si_sdr(clean, noisy))
        return np.median(gains) if gains else 0


@pytest.fixture(scope="session")
def talk():
    return Talk()


@pytest.fixture(scope="session")
def compiled():
    warm_up()


@pytest.fixture
def rig(compiled):
    with Rig() as rig:
        yield rig
