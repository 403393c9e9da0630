"""The kinds of atom. Light to import, for a process that only displays them."""

from enum import IntEnum


class Kind(IntEnum):
    STOCK_SPEECH = 0
    MY_VOICE = 1
    STOCK_NOISE = 2
    MY_NOISE = 3
    ADAPTIVE_NOISE = 4
    LEARNED_VOICE = 5
    LEARNED_NOISE = 6

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def is_speech(self) -> bool:
        return self in (Kind.STOCK_SPEECH, Kind.MY_VOICE, Kind.LEARNED_VOICE)


KINDS = len(Kind)
SPEECH, NOISE = range(2)  # the two sides of a separation
SIDES = tuple(SPEECH if kind.is_speech else NOISE for kind in Kind)
