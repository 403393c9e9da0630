"""Keeps an output that the microphone can hear from building up a howl.

The output stays shut until a soft hiss has been played through it and has not come back. While it is open,
anything that looks like an echo in the microphone shuts it for another such test.
"""

from collections import deque

import numpy as np
from numpy.fft import irfft, rfft, rfftfreq

HOWL = "the microphone hears the speakers, so they are muted to prevent a howl; use headphones"

# In blocks, which last 10 ms each.
LEAD_IN = 10  # lets a new stream settle, and the last echoes die, before the hiss
HISS = 25
LONGEST_ECHO = 50  # Bluetooth speakers take up to 400 ms
SHORTEST_ECHO = 4  # the engine alone takes this long, and a voice's pitch repeats sooner
WATCH_WINDOW = 100
WATCH_EVERY = 10
TRUST = 300  # after a false alarm the watch rests this long, and twice as long after each further one
MAX_TRUST = 6000

HISS_SEED = 0x5EED_0F_4155  # not a small one, which generated noise in the microphone may share
HISS_RMS = 0.03
HISS_BAND_HZ = (1000, 3800)  # above most of speech, and within what any speaker and headset carries
MIN_LIKENESS = 0.2  # other sounds correlate with the hiss by about 0.1 at most
MIN_LOOP_GAIN = 0.1  # a room's resonances do not lift a weaker echo to 1
WATCH_RATE = 8000
ECHO_CEPSTRUM = 0.12  # speech alone stays under this


class HowlGuard:
    """Sits between the solver and one output. The solver thread calls `filter` with each block."""

    def __init__(self, samplerate: int, block_samples: int) -> None:
        self.muted = False
        self._samplerate = samplerate
        self._rise = np.linspace(0, 1, block_samples, dtype=np.float32)
        self._script = np.zeros((LEAD_IN + HISS + LONGEST_ECHO, block_samples), np.float32)
        noise = np.random.default_rng(HISS_SEED).standard_normal(HISS * block_samples)
        hiss = self._in_band(noise) * np.hanning(len(noise)) ** 0.5
        self._hiss = hiss * (HISS_RMS / hiss.std())
        self._script[LEAD_IN : LEAD_IN + HISS] = self._hiss.reshape(HISS, -1)
        self._test: list[np.ndarray] | None = []  # what was heard during the test that is running
        self._stride = max(d for d in range(1, samplerate // WATCH_RATE + 1) if block_samples % d == 0)
        self._recent: deque[np.ndarray] = deque(maxlen=WATCH_WINDOW)
        self._until_watch = WATCH_WINDOW
        self._trust = TRUST

    def filter(self, sound: np.ndarray, heard: np.ndarray) -> np.ndarray:
        """What to play in place of `sound`, given what the microphone has just `heard`."""
        if self.muted:
            return self._script[0]
        if self._test is None:
            return sound * self._rise[::-1] if self._watch(heard) else sound
        self._test.append(heard)
        if len(self._test) < len(self._script):
            return self._script[len(self._test)]
        self.muted = self._hiss_came_back(np.concatenate(self._test[LEAD_IN:]))
        self._test = None
        return self._script[0] if self.muted else sound * self._rise

    def _in_band(self, audio: np.ndarray) -> np.ndarray:
        hz = rfftfreq(len(audio), 1 / self._samplerate)
        return irfft(rfft(audio) * ((hz > HISS_BAND_HZ[0]) & (hz < HISS_BAND_HZ[1])), len(audio))

    def _hiss_came_back(self, heard: np.ndarray) -> bool:
        heard = self._in_band(heard.astype(float))
        length = len(self._hiss)
        match = irfft(rfft(heard) * rfft(self._hiss, len(heard)).conj(), len(heard))[:-length]
        energy = np.cumsum(heard**2)
        heard_norm = np.sqrt(energy[length:] - energy[:-length])
        hiss_norm = np.linalg.norm(self._hiss)
        alike = np.abs(match) > MIN_LIKENESS * heard_norm * hiss_norm
        return bool(np.any(alike & (heard_norm > MIN_LOOP_GAIN * hiss_norm)))

    def _watch(self, heard: np.ndarray) -> bool:
        """Start a test, and say so, if the microphone seems to carry an echo of itself."""
        self._recent.append(heard)
        self._until_watch -= 1
        if self._until_watch:
            return False
        self._until_watch = WATCH_EVERY
        if self._echo_strength() < ECHO_CEPSTRUM:
            return False
        self._test = []
        self._until_watch = self._trust
        self._trust = min(2 * self._trust, MAX_TRUST)
        return True

    def _echo_strength(self) -> float:
        # An echo ripples the log spectrum, which makes a peak in the cepstrum at its delay.
        audio = np.concatenate(self._recent).reshape(-1, self._stride) @ np.ones(self._stride, np.float32)
        cepstrum = irfft(np.log(np.abs(rfft(audio)) + 1e-9))
        block = len(audio) // WATCH_WINDOW
        return float(np.abs(cepstrum[SHORTEST_ECHO * block : LONGEST_ECHO * block]).max())
