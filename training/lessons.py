"""What a user may have taught, right or wrong, and how often a scene has it."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from training.sound import Random


class Sound(Enum):
    """What a sample holds."""

    ME = auto()  # whose speech is wanted
    STRANGER = auto()  # who is not in the scene
    TALKER = auto()  # who is, in a lesson with an intruder
    PLACE = auto()  # the scene's noise
    IMPOSTOR = auto()  # the scene's noise, where only a sample tells that from a voice
    ELSEWHERE = auto()  # a noise that is not in the scene
    STRETCH = auto()  # of the scene itself: an intruder's turn, or by mistake some wanted speech


class Lesson(NamedTuple):
    voice: Sound | None = None
    noise: Sound | None = None
    only_my_voice: bool = False
    intruder: bool = False  # the talker speaks, and is to be removed

    @property
    def names_a_talker(self) -> bool:
        return self.noise in (Sound.ME, Sound.TALKER, Sound.STRETCH)

    @property
    def asks_for_removal(self) -> bool:
        return self.names_a_talker or self.only_my_voice


UNTAUGHT = Lesson()
ODDS = {
    UNTAUGHT: 380,
    # Right samples.
    Lesson(voice=Sound.ME): 30,
    Lesson(noise=Sound.PLACE): 40,
    Lesson(noise=Sound.IMPOSTOR): 7,
    Lesson(Sound.ME, Sound.PLACE): 100,
    Lesson(Sound.ME, Sound.IMPOSTOR): 15,
    # Someone to remove.
    Lesson(noise=Sound.TALKER, intruder=True): 20,
    Lesson(Sound.ME, Sound.TALKER, intruder=True): 100,
    Lesson(Sound.ME, only_my_voice=True, intruder=True): 90,
    Lesson(Sound.ME, Sound.PLACE, only_my_voice=True, intruder=True): 12,
    Lesson(Sound.ME, Sound.STRETCH, intruder=True): 8,
    # Nobody to remove, though that is asked for.
    Lesson(noise=Sound.TALKER): 10,
    Lesson(Sound.ME, Sound.TALKER): 15,
    Lesson(Sound.ME, only_my_voice=True): 20,
    Lesson(Sound.ME, Sound.PLACE, only_my_voice=True): 3,
    # Stale samples.
    Lesson(voice=Sound.STRANGER): 8,
    Lesson(noise=Sound.ELSEWHERE): 6,
    Lesson(Sound.ME, Sound.ELSEWHERE): 10,
    Lesson(Sound.STRANGER, Sound.PLACE): 15,
    Lesson(Sound.STRANGER, Sound.ELSEWHERE): 10,
    Lesson(Sound.STRANGER, Sound.TALKER): 45,
    # Mistakes.
    Lesson(noise=Sound.ME): 45,
    Lesson(noise=Sound.STRETCH): 55,
    Lesson(Sound.ME, Sound.ME): 3,
    Lesson(Sound.PLACE, Sound.ME): 15,
}


def draw_lesson(random: Random) -> Lesson:
    odds = np.array(list(ODDS.values()))
    return list(ODDS)[random.choice(len(odds), p=odds / odds.sum())]
