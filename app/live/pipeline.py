"""The path of the sound: the capture thread makes Mel windows, and the solver thread makes speech of them."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from voxsieve.app.live.governor import Governor
from voxsieve.app.live.levels import Levels
from voxsieve.app.live.model import Listen, Snapshot, Switches
from voxsieve.app.live.protocol import MAX_UNREPORTED
from voxsieve.app.live.streams import Outlet
from voxsieve.dsp import Dictionary, Enhancer, Settings
from voxsieve.dsp.gain.strength import NO_PRESENCE, adjusted
from voxsieve.dsp.separator import Workings

BATCH_HOPS = 4  # with cold caches, most of the work is in waking up, and takes no longer for a few hops
MAX_BACKLOG = 30  # blocks; older sound would be cut from the outputs anyway
INSIGHT_EVERY = 10  # frames
STRONGEST = 12  # exemplars in an insight: enough that the background's parts leave room for speech

_GAP, _END = object(), object()


class Pipeline:
    """The capture thread calls `hops_wanted`, `feed` and `gap`, and one other thread calls `drain`.

    The public attributes may be set from any thread.
    """

    def __init__(self, samplerate: int, dictionary: Dictionary | None, settings: Settings, detail: bool):
        self.enhancer = Enhancer(samplerate, dictionary, settings)
        self.samplerate = samplerate
        self.hop_samples = self.enhancer.hop_samples
        self.settings = settings
        self.listen = Listen.ENHANCED
        self.outputs: dict[str, Outlet] = {}  # "speakers" and "call"; replace it, never change it
        self.switches = Switches()
        self.vouches: Callable[[], bool] = lambda: True  # that the sound is from the chosen source
        self.iterations = settings.iterations
        self.block_hops = 1  # in the latest block
        self.dropouts = 0
        self.levels = Levels()
        self.detail = detail
        self._applied = (settings, settings.iterations)
        self._listening = Listen.ENHANCED
        self._shares: tuple[int, int] | None = None
        self._rise = np.ones(BATCH_HOPS * self.hop_samples, np.float32)
        self._rise[: self.hop_samples] = np.linspace(0, 1, self.hop_samples)
        self._governor = Governor()
        self._waiting: SimpleQueue[Any] = SimpleQueue()
        self._done: deque[Snapshot] = deque(maxlen=MAX_UNREPORTED)
        self._load = 0.0
        self._count = 0
        self._skipping = False
        self._thread = Thread(target=self._solve_forever, name="solver")
        self._thread.start()

    @property
    def backlog(self) -> int:
        return self._waiting.qsize()

    def hops_wanted(self) -> int:
        """How many a microphone should gather for `feed`: one, if a picture or an output waits for each."""
        for output in self.outputs.values():
            if output.has_clock:
                return 1
        return 1 if self.detail else BATCH_HOPS

    def feed(self, block: np.ndarray) -> None:
        """Take up to `BATCH_HOPS` of mono sound."""
        skip = self.backlog >= MAX_BACKLOG
        self.dropouts += skip and not self._skipping
        self._skipping = skip
        if not skip:
            self._waiting.put(self.enhancer.analyse(block))

    def gap(self) -> None:
        """The source has paused."""
        self._waiting.put(_GAP)

    def drain(self) -> Snapshot:
        snapshot = Snapshot.join([self._done.popleft() for _ in range(len(self._done))])
        self.levels.update(snapshot)
        return snapshot

    def close(self) -> None:
        self._waiting.put(_END)
        self._thread.join()

    def _solve_forever(self) -> None:
        while (work := self._waiting.get()) is not _END:
            if work is _GAP:
                for output in self.outputs.values():
                    output.rest()
            else:
                self._solve(work)

    def _solve(self, frames: Any) -> None:
        started = time.perf_counter()
        self.iterations = self._governor.allow(self.settings.iterations, self._load, self.backlog)
        if (wanted := (self.settings, self.iterations)) != self._applied:
            self._applied = wanted
            self.enhancer.settings = replace(wanted[0], iterations=wanted[1])
        workings: list[Workings] | None = [] if self.detail else None
        self.enhancer.separator.workings = workings
        speech, noise = (part[:, 0] for part in self.enhancer.render(frames))
        original = speech + noise
        if not self.vouches():
            speech = noise = original = np.zeros_like(original)
        speech, noise = self._switched(speech, noise)
        if output := self.outputs.get("call"):
            output.play(speech, original)
        if output := self.outputs.get("speakers"):
            output.play(self._chosen(speech, original, noise), original)
        seconds = time.perf_counter() - started
        self._load = seconds * self.samplerate / len(speech)
        self.block_hops = hops = len(speech) // self.hop_samples
        frame_ms = np.array(hops * [1000 * seconds / hops], np.float32)
        fit = self._fit(hops, workings) if workings else {}
        self._done.append(Snapshot(self.samplerate, self.hop_samples, speech, noise, frame_ms, **fit))

    def _switched(self, speech: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What mute and bypass let through, and the rest. A change fades in over one hop."""
        now = self.switches.shares
        before, self._shares = self._shares or now, now
        if before == now == (1, 0):
            return speech, noise
        old, new = (of_speech * speech + of_noise * noise for of_speech, of_noise in (before, now))
        passed = old + (new - old) * self._rise[: len(speech)]
        return passed, speech + noise - passed

    def _chosen(self, speech: np.ndarray, original: np.ndarray, noise: np.ndarray) -> np.ndarray:
        before, now = self._listening, self.listen
        if before is now is Listen.ENHANCED:
            return speech
        self._listening = now
        sounds = {Listen.ENHANCED: speech, Listen.ORIGINAL: original, Listen.REMOVED: noise}
        return sounds[before] + (sounds[now] - sounds[before]) * self._rise[: len(speech)]

    def _fit(self, hops: int, workings: list[Workings]) -> dict[str, Any]:
        self._count += 1
        settings = self.enhancer.settings
        chosen, other, leans, presence = map(np.concatenate, zip(*workings, strict=True))
        model, fit = (chosen, other) if settings.gain == "model" else (other, chosen)
        strength_db = float(settings.strength_db)
        both = adjusted(model, leans, presence, strength_db), adjusted(fit, leans, NO_PRESENCE, strength_db)
        return {
            "activations": self.enhancer.activations[None].astype(np.float32).repeat(hops, axis=0),
            "kinds": self.enhancer.kinds,
            "gains": np.stack(both, axis=1),
            "presence": presence,
            "insight": None if self._count % INSIGHT_EVERY else self.enhancer.insight(STRONGEST),
        }
