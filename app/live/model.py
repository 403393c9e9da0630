"""What goes into the live engine and what comes out of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from voxsieve.dsp import Insight

DEFAULT = ""  # the device name that stands for the system's default
SILENT_DB = -120.0


@dataclass(frozen=True)
class Route:
    """Where the sound comes from and where it goes. A device is given by its name, or by a part of it."""

    source: str | Path = DEFAULT  # a microphone, or a file that is looped in real time
    output: str | None = DEFAULT  # None plays nothing
    virtual_mic: bool = False  # always carries the enhanced sound, whatever is listened to


class Listen(Enum):
    """What the output plays. The three are time-aligned."""

    ENHANCED = "enhanced"
    ORIGINAL = "original"
    REMOVED = "removed"


class State(Enum):
    STOPPED = "stopped"
    STARTING = "starting"
    RUNNING = "running"  # also while a file is paused
    WAITING = "waiting"  # a device or the sound server is missing; the engine keeps trying
    FAILED = "failed"  # trying again would not help, as with an unreadable file


@dataclass(frozen=True)
class Health:
    """How the engine is doing now."""

    state: State = State.STOPPED
    problem: str = ""  # one plain line with the cause and the cure, for as long as something is wrong
    compiling: bool = False  # a first run on this computer starts slowly
    source: str = ""  # the full name of the microphone or file in use
    output: str = ""  # the full name of the output in use; empty if nothing is played
    virtual_mic: str = ""  # the name that other programs see; empty if there is none
    muted: bool = False  # the microphone heard the output, so it was muted; `Engine.start` unmutes it
    input_db: float = SILENT_DB  # RMS over the last few tenths of a second, relative to full scale
    output_db: float = SILENT_DB  # the same of the enhanced sound
    delay_ms: float = 0.0  # from the microphone to the output
    frame_ms: float = 0.0  # the solver thread's mean time for a frame
    load: float = 0.0  # that time as a share of the frame's length
    iterations: int = 0  # allowed on each frame now: fewer than the setting while the solver is behind
    dropouts: int = 0  # since `Engine.start`
    position: float = 0.0  # seconds into the file
    duration: float = 0.0  # of the file in seconds; 0 for a microphone
    recorded: float | None = None  # seconds in the recording; None if there is none running


_NOTHING = np.zeros(0, np.float32)


def _nothing() -> np.ndarray:
    return _NOTHING


@dataclass(frozen=True)
class Snapshot:
    """All that the engine did since the last snapshot: K frames of `hop_samples` each, where K may be 0.

    The sound is mono float32 and time-aligned, and `enhanced + removed` is the original. A snapshot holds
    the newest two seconds at most, and never spans a change of sample rate.
    """

    samplerate: int = 0
    hop_samples: int = 0
    enhanced: np.ndarray = field(default_factory=_nothing)  # (K * hop_samples,)
    removed: np.ndarray = field(default_factory=_nothing)  # (K * hop_samples,)
    frame_ms: np.ndarray = field(default_factory=_nothing)  # (K,) the solver thread's time for each frame
    # The rest is filled in only by an `Engine(detail=True)`.
    activations: np.ndarray = field(default_factory=_nothing)  # (K, R); zeros from before R changed
    kinds: np.ndarray = field(default_factory=_nothing)  # (R,) each atom's `Kind`
    insight: Insight | None = None  # about ten a second; None if there is no new one

    @property
    def original(self) -> np.ndarray:
        return self.enhanced + self.removed

    @classmethod
    def join(cls, parts: Sequence[Snapshot]) -> Snapshot:
        """One snapshot from a run of them at one sample rate."""
        if not parts:
            return cls()
        last = parts[-1]
        rows = [p.activations if len(p.kinds) == len(last.kinds) else last._blank(p) for p in parts]
        return replace(
            last,
            enhanced=np.concatenate([part.enhanced for part in parts]),
            removed=np.concatenate([part.removed for part in parts]),
            frame_ms=np.concatenate([part.frame_ms for part in parts]),
            activations=np.concatenate(rows),
            insight=next((part.insight for part in reversed(parts) if part.insight is not None), None),
        )

    def _blank(self, other: Snapshot) -> np.ndarray:
        return np.zeros((len(other.frame_ms), len(self.kinds)), np.float32)


class Preview(NamedTuple):
    """Sound that was enhanced beforehand, to take the place of the live result over a stretch of the file."""

    start: float  # seconds into the file
    enhanced: np.ndarray  # (frames,) or (frames, channels), at the file's rate


class Capture(NamedTuple):
    """Unprocessed mono sound from the source, to teach with."""

    audio: np.ndarray
    samplerate: int
