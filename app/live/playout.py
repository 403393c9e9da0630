"""The queue between the solver and an output. It holds its own level, whatever the two clocks do."""

from collections import deque

import numpy as np

# All in blocks, which last 10 ms each.
CAPACITY = 50  # bounds the memory when an output stops pulling
WINDOW = 100  # the level is judged once a second
MIN_SPARE = 1  # kept in hand, so that a block may come this late
MAX_SPARE = 10  # each underrun adds one, up to here
CALM = 500  # and this long without an underrun takes one away
URGENT = 3  # a surplus this large is cut at once; a smaller one waits for a pause in the speech

PAUSE_ENERGY = 0.01  # of the recent peak: a splice 20 dB down is well masked


class Playout:
    """The solver thread calls `push`, and the output's callback calls `pull`. Blocks are all one length.

    Blocks pass unchanged while the level is right. Otherwise one is skipped or repeated, with a crossfade.
    """

    def __init__(self, block_samples: int) -> None:
        self.underruns = 0
        self.level = 0  # blocks left waiting by the last pull
        self._blocks: deque[np.ndarray] = deque(maxlen=CAPACITY)
        self._rise = np.linspace(0, 1, block_samples, dtype=np.float32)
        self._silence = np.zeros(block_samples, np.float32)
        self._last = self._silence
        self._flowing = False
        self._gap_expected = False
        self._spare = MIN_SPARE
        self._calm = 0
        self._levels: list[int] = []
        self._surplus = 0
        self._waited = 0
        self._peak_energy = 0.0

    def push(self, block: np.ndarray) -> None:
        self._gap_expected = False
        self._blocks.append(block)

    def expect_gap(self) -> None:
        """Running dry before the next `push` is meant, and is no underrun."""
        self._gap_expected = True

    def pull(self) -> np.ndarray:
        if not self._flowing:
            self._last = self._resume()
        elif not self._blocks:
            self._last = self._run_dry()
        else:
            self._judge_level()
            self._last = (
                self._splice() if self._surplus and self._time_to_splice() else self._blocks.popleft()
            )
        self.level = len(self._blocks)
        return self._last

    def _resume(self) -> np.ndarray:
        if len(self._blocks) <= self._spare:
            return self._silence
        while len(self._blocks) > MAX_SPARE + 1:
            self._blocks.popleft()
        self._flowing = True
        self._levels.clear()
        self._surplus = 0
        return self._blocks.popleft() * self._rise

    def _run_dry(self) -> np.ndarray:
        self._flowing = False
        if not self._gap_expected:
            self.underruns += 1
            self._spare = min(self._spare + 1, MAX_SPARE)
            self._calm = 0
        # Played backwards, the last block starts on the sample where it ended.
        return (self._last * self._rise)[::-1]

    def _judge_level(self) -> None:
        self._levels.append(len(self._blocks) - 1)
        if len(self._levels) < WINDOW:
            return
        self._calm += WINDOW
        if self._calm >= CALM:
            self._spare = max(self._spare - 1, MIN_SPARE)
            self._calm = 0
        # Shorten only if no block came late, and lengthen only if many did: in between, leave it alone.
        lowest, usual = min(self._levels), sorted(self._levels)[WINDOW // 4]
        self._levels.clear()
        if not self._surplus:
            self._waited = 0
            self._peak_energy = 0.0
        self._surplus = max(lowest - self._spare, 0) + min(usual - self._spare, 0)

    def _time_to_splice(self) -> bool:
        energy = float(self._blocks[0] @ self._blocks[0])
        self._peak_energy = max(self._peak_energy, energy)
        self._waited += 1
        in_pause = energy <= PAUSE_ENERGY * self._peak_energy
        due = in_pause or self._waited >= WINDOW // 2 or self._surplus >= URGENT
        return due and len(self._blocks) > self._surplus

    def _splice(self) -> np.ndarray:
        leaving = self._blocks[0]
        if self._surplus < 0:
            joining = self._last
        else:
            for _ in range(self._surplus + 1):
                joining = self._blocks.popleft()
        self._surplus = 0
        self._levels.clear()
        return leaving + (joining - leaving) * self._rise
