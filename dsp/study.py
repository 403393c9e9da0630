"""One piece of a recording, fitted and judged as `enhance` does it, and kept without the listener's settings.

Strength and sparsity act only on finished gains, so a study gives any stretch under any of them at once.
"""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np

from voxsieve.dsp.channels import Group, channel_groups
from voxsieve.dsp.dictionary.dictionary import Dictionary
from voxsieve.dsp.enhancer import HINDSIGHT_FRAMES, Enhancer
from voxsieve.dsp.fit.insight import Insight
from voxsieve.dsp.fit.sparsity import thinning_for
from voxsieve.dsp.fit.trace import Activity, Trace
from voxsieve.dsp.floats import Floats, real
from voxsieve.dsp.gain.strength import NO_PRESENCE, adjusted
from voxsieve.dsp.pieces import PiecePlan, in_whole_hops, piece_enhancer
from voxsieve.dsp.settings import Settings
from voxsieve.dsp.spectrum.framing import Framer, Framing
from voxsieve.dsp.spectrum.layout import BANDS
from voxsieve.dsp.spectrum.mel import MelBands
from voxsieve.dsp.spectrum.synthesis import Synthesiser

STEP_FRAMES = 20  # between insights
STRONGEST = 9  # exemplars in an insight: enough that the background's parts leave room for speech
FILLING_HOPS = 3  # before an analysis window is full

Read = Callable[[int, int], Floats]  # (frames, channels) from one frame to another; zeros outside the sound


class Findings(NamedTuple):
    """How a stretch was cleaned, for each 10 ms frame. Channels that were cleaned apart are pooled."""

    gains: Floats  # (frames, 2, BANDS): the model's, and that of the fit alone
    presence: Floats  # the probability of speech
    activity: Activity
    kinds: np.ndarray  # of all the atoms


class _Notes:
    """All that is kept of one group of channels. It grows while other threads read its finished part."""

    def __init__(self, group: Group, frames: int, kinds: np.ndarray) -> None:
        self.columns, self.kinds = list(group), kinds
        self.chosen, self.presence = np.ones((frames, BANDS), real), np.zeros(frames, real)
        self.other = np.ones((frames, BANDS), np.float16)  # which is only shown
        self.traces: list[Trace] = []
        self.trace_starts = [0]
        self.insights: list[Insight] = []

    def traces_over(self, first: int, last: int) -> Iterator[tuple[int, Trace]]:
        """Each with its first frame, counted from `first`."""
        starts = self.trace_starts
        for index in range(bisect_right(starts, first) - 1, bisect_left(starts, last)):
            yield starts[index] - first, self.traces[index]

    def adjusted(self, gain: str, first: int, last: int, settings: Settings) -> Floats:
        gains = (self.chosen if gain == settings.gain else self.other)[first:last].astype(real)
        presence = self.presence[first:last] if gain == "model" else NO_PRESENCE
        thinning, traces = _thinning(settings), list(self.traces_over(first, last))
        leans = np.concatenate([trace.leans(thinning) for _, trace in traces])[-traces[0][0] :]
        return adjusted(gains, leans[: last - first], presence, float(settings.strength_db))


class PieceReader:
    """Places are in samples from the piece's start, and frames are its hops."""

    def __init__(self, read: Read, start: int, heard: int, samplerate: int, plan: PiecePlan) -> None:
        """The piece starts at `start` in the recording, and hears `heard` samples from there."""
        self._read, self.start, self.heard, self.samplerate, self._plan = read, start, heard, samplerate, plan
        self.framing = Framing(samplerate)
        self.hop = self.framing.hop_samples

    def frames_for(self, place: int) -> int:
        """A hop is whole once the next frame has been overlapped with it."""
        return -(-place // self.hop) + 1

    def read(self, start: int, stop: int) -> Floats:
        """With silence after what the piece hears."""
        end = max(start, min(stop, self.heard))
        audio = self._read(self.start + start, self.start + end)
        return audio if end == stop else np.pad(audio, ((0, stop - end), (0, 0)))

    def run_in(self) -> Floats:
        if self.start:
            return self.read(-self._plan.run_in, 0)
        return self._plan.first_run_in(self.read(0, min(self._plan.run_in, self.heard)))

    def scouted(self) -> Iterator[Floats]:
        for start in range(0, 0 if self.start else self.heard, self.samplerate):
            yield self.read(start, min(start + self.samplerate, self.heard))


class Study:
    """Any threads may share it. Places and frames are those of its PieceReader."""

    def __init__(self, piece: PieceReader, dictionary: Dictionary, settings: Settings) -> None:
        self.start, self._piece, self._dictionary, self._settings = piece.start, piece, dictionary, settings
        self._stepping = threading.Lock()
        self._begin()

    def _begin(self) -> None:
        self._notes: list[_Notes] = []
        self._judged = 0  # frames, in every group
        self._steps = _work(self._piece, self._dictionary, self._settings, self._notes)

    @property
    def group_seconds(self) -> float:
        """A measure of its memory."""
        return max(len(self._notes), 1) * self._piece.heard / self._piece.samplerate

    def advance(self, place: int, cancelled: threading.Event) -> None:
        """Work until all before `place` can be asked for. Raises CancelledError; the work can be resumed."""
        while self._judged < self._piece.frames_for(place):
            if cancelled.is_set():
                raise CancelledError
            with self._stepping:
                try:
                    self._judged = next(self._steps, self._piece.frames_for(self._piece.heard))
                except Exception:  # such as a failed read, after which a later call starts afresh
                    self._begin()
                    raise

    def cleaned(self, start: int, stop: int, settings: Settings) -> Floats:
        hop, framing = self._piece.hop, self._piece.framing
        bands = MelBands(self._dictionary.band_hz, framing)
        first, last = start // hop, self._piece.frames_for(stop)
        audio = self._piece.read((first - FILLING_HOPS) * hop, last * hop)
        speech, filling = np.empty_like(audio), np.ones((FILLING_HOPS, BANDS), real)
        for notes in self._notes:
            gains = np.concatenate([filling, notes.adjusted(settings.gain, first, last, settings)])
            channels = len(notes.columns)
            samples, spectra = Framer(framing, channels).analyse(audio[:, notes.columns])
            synthesiser = Synthesiser(framing, bands, channels, 0)
            speech[:, notes.columns] = synthesiser.separate(samples, spectra, gains, 0)[0]
        return speech[(FILLING_HOPS + 1) * hop + start % hop :][: stop - start]

    def findings(self, first: int, last: int, settings: Settings) -> Findings:
        """From one frame to another."""
        gains, entries = np.zeros((last - first, 2, BANDS), real), []
        for notes in self._notes:
            for place, gain in enumerate(("model", "fit")):
                gains[:, place] += notes.adjusted(gain, first, last, settings) / real(len(self._notes))
            for offset, trace in notes.traces_over(first, last):
                frames, atoms, shares = trace.activity(_thinning(settings))
                entries.append((frames + offset, atoms, shares))
        frames, atoms, shares = map(np.concatenate, zip(*entries, strict=True))
        inside = (frames >= 0) & (frames < last - first)
        return Findings(
            gains,
            np.max([notes.presence[first:last] for notes in self._notes], axis=0),
            Activity(frames[inside], atoms[inside], shares[inside]),
            self._notes[0].kinds,
        )

    def insight(self, place: int) -> Insight | None:
        """The loudest group's, from about there; or None if the work has not come so far."""
        step = max(round(place / self._piece.hop / STEP_FRAMES) - 1, 0)
        found = (insight for notes in self._notes for insight in notes.insights[step : step + 1])
        return max(found, key=lambda insight: insight.window.sum(), default=None)


def _work(
    piece: PieceReader, dictionary: Dictionary, settings: Settings, kept: list[_Notes]
) -> Iterator[int]:
    """Before each step, how many frames have their gains in every group."""
    groups = channel_groups(piece.read(0, piece.heard), piece.samplerate, "auto")
    for group in groups:
        yield 0
        scouted = (block[:, group] for block in piece.scouted())
        enhancer = piece_enhancer(piece.samplerate, dictionary, settings, scouted)
        enhancer.separator.workings = []  # so that the gain which is not in use hears the run-in too
        windows = enhancer.analyse(in_whole_hops(piece.run_in()[:, group], piece.hop)).windows
        enhancer.separator.gains(windows, settings, HINDSIGHT_FRAMES)
        kept.append(notes := _Notes(group, piece.frames_for(piece.heard), enhancer.kinds))
        for first in range(0, len(notes.chosen) + HINDSIGHT_FRAMES, STEP_FRAMES):
            yield max(first - HINDSIGHT_FRAMES, 0) if group is groups[-1] else 0
            _step(enhancer, piece.read(first * piece.hop, (first + STEP_FRAMES) * piece.hop), first, notes)


def _step(enhancer: Enhancer, audio: Floats, first: int, notes: _Notes) -> None:
    separator = enhancer.separator
    workings = separator.workings = []
    traces = separator.fitter.traces = []
    separator.gains(enhancer.analyse(audio[:, notes.columns]).windows, enhancer.settings, HINDSIGHT_FRAMES)
    chosen, other, _, presence = map(np.concatenate, zip(*workings, strict=True))
    _put(notes.chosen, first - HINDSIGHT_FRAMES, chosen)
    if first < len(notes.chosen):
        _put(notes.other, first, other)
        _put(notes.presence, first, presence)
        notes.insights.append(enhancer.insight(STRONGEST))
        for trace in traces:
            notes.traces.append(trace)
            notes.trace_starts.append(notes.trace_starts[-1] + len(trace.starts) - 1)


def _thinning(settings: Settings) -> np.ndarray:
    return thinning_for(settings.speech_sparsity, settings.noise_sparsity)


def _put(rows: np.ndarray, first: int, new: np.ndarray) -> None:
    """Less what falls outside `rows`."""
    places = np.arange(first, first + len(new))
    inside = (places >= 0) & (places < len(rows))
    rows[places[inside]] = new[inside]
