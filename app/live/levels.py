"""Levels and solver load, smoothed for people to read."""

import math
import sys
import time

from voxsieve.app.live.model import SILENT_DB, Snapshot

SMOOTHING_SECONDS = 0.3
ALL_ZERO_SECONDS = 2.0  # from the start only: later zeros are a headset's noise gate, or a mute button

ALL_ZERO = "the microphone gives only zeros; " + {
    "darwin": "unmute it, and allow it in System Settings > Privacy & Security > Microphone",
    "win32": "unmute it, and allow it in Settings > Privacy & security > Microphone",
}.get(sys.platform, "unmute it in the sound settings, or choose another")


def _decibels(power: float) -> float:
    return 10 * math.log10(max(power, 10 ** (SILENT_DB / 10)))


class Levels:
    def __init__(self) -> None:
        self.frame_ms = 0.0
        self._input_power = self._output_power = 0.0
        self._zero_seconds = 0.0
        self._heard_anything = False
        self._updated_at = time.monotonic()

    @property
    def input_db(self) -> float:
        return _decibels(self._input_power)

    @property
    def output_db(self) -> float:
        return _decibels(self._output_power)

    @property
    def all_zero(self) -> bool:
        return not self._heard_anything and self._zero_seconds >= ALL_ZERO_SECONDS

    def update(self, snapshot: Snapshot) -> None:
        now = time.monotonic()
        samples = len(snapshot.enhanced)
        if not samples:
            if now - self._updated_at > SMOOTHING_SECONDS:
                self._input_power = self._output_power = 0.0
            return
        self._updated_at = now
        seconds = samples / snapshot.samplerate
        weight = -math.expm1(-seconds / SMOOTHING_SECONDS)
        original, enhanced = snapshot.original, snapshot.enhanced
        self._input_power += weight * (float(original @ original) / samples - self._input_power)
        self._output_power += weight * (float(enhanced @ enhanced) / samples - self._output_power)
        self.frame_ms += weight * (float(snapshot.frame_ms.mean()) - self.frame_ms)
        self._heard_anything = self._heard_anything or bool(original.any())
        self._zero_seconds += seconds
