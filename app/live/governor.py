"""Trades iterations for time while the solver is behind."""

BEHIND_FRAMES = 3  # waiting for the solver
HIGH_LOAD = 0.7  # of a frame's length
LOW_LOAD = 0.35  # twice the iterations still fit
SMOOTHING = 0.1
PATIENCE_FRAMES = 10  # after a change, to let it show
CALM_FRAMES = 50  # before the iterations double again


class Governor:
    def __init__(self) -> None:
        self._cap: int | None = None
        self._load = 0.0
        self._since_change = 0
        self._calm = 0

    def allow(self, wanted: int, load: float, backlog: int) -> int:
        """The iterations for the next frame, given the last one's load and the frames that wait."""
        allowed = min(wanted, self._cap or wanted)
        self._load += SMOOTHING * (min(load, 1) - self._load)
        self._since_change += 1
        self._calm = self._calm + 1 if self._load < LOW_LOAD and backlog < BEHIND_FRAMES else 0
        behind = self._load > HIGH_LOAD or backlog >= BEHIND_FRAMES
        if behind and self._since_change >= PATIENCE_FRAMES:
            self._cap, self._since_change = max(allowed // 2, 1), 0
        elif self._cap and self._calm >= CALM_FRAMES:
            self._cap, self._calm = 2 * allowed if 2 * allowed < wanted else None, 0
        return min(wanted, self._cap or wanted)
