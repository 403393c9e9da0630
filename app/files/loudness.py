"""Brings a recording to a loudness by ITU-R BS.1770, with FFmpeg's meter, and limits its peaks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import BinaryIO

import av
import numpy as np

from voxsieve.app.files.decoder import BLOCK_SAMPLES
from voxsieve.app.files.formats import Encoding
from voxsieve.app.files.limiter import limited
from voxsieve.app.files.speakers import ffmpeg_layout, usual

CEILING = 10 ** (-1.5 / 20)  # leaves room for the peaks between samples, and for a lossy codec's
GATE_LUFS = -70  # the standard counts nothing quieter
TOLERANCE_LU = 0.1
MAX_MAKE_UP_DB = 6  # any more, to win back what the limiter takes, would only flatten the speech
MAX_PASSES = 6


def measure_lufs(blocks: Iterable[np.ndarray], encoding: Encoding) -> float:
    """The integrated loudness; GATE_LUFS for silence, or for under 0.4 s."""
    speakers = encoding.speakers or usual(encoding.channels) * (encoding.channels <= 2)
    layout, rate = ffmpeg_layout(speakers, encoding.channels), encoding.samplerate
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_abuffer(sample_rate=rate, format="dbl", layout=layout, time_base=Fraction(1, rate))
    graph.link_nodes(source, graph.add("ebur128", "metadata=1"), graph.add("abuffersink")).configure()
    lufs = float(GATE_LUFS)
    for block in chain(blocks, [None]):
        frame = None
        if block is not None:
            frame = av.AudioFrame.from_ndarray(block.astype(np.float64, "C").reshape(1, -1), "dbl", layout)
            frame.sample_rate = rate
        graph.push(frame)
        with suppress(BlockingIOError, EOFError):
            while True:
                lufs = float(graph.pull().metadata.get("lavfi.r128.I", lufs))
    return lufs


class Normaliser:
    """The gain is known only at the end, so the audio waits in `store`, an empty file."""

    def __init__(self, store: BinaryIO, encoding: Encoding, check: Callable[[], None]) -> None:
        """`check` is called for each block, and may raise to stop the work."""
        self._store, self._encoding, self._check = store, encoding, check
        self._peak = 0.0

    def add(self, block: np.ndarray) -> None:
        self._peak = max(self._peak, float(np.abs(block).max(initial=0)))
        self._store.write(block.astype(np.float32, "C").data)
        self._store.flush()

    def write(self, write: Callable[[np.ndarray], None], target_lufs: float) -> list[str]:
        """Returns a line for the user if the loudness is out of reach."""
        blocks, lufs = self._normalised(target_lufs)
        for block in blocks:
            write(block)
        if lufs <= GATE_LUFS:
            return ["it is too short or too quiet to have a loudness, so its level is unchanged"]
        if target_lufs - lufs > 5 * TOLERANCE_LU:
            return [f"it reaches {lufs:.1f} LUFS, not {target_lufs:g}, as more would flatten its peaks"]
        return []

    def _normalised(self, target_lufs: float) -> tuple[Iterator[np.ndarray], float]:
        """The blocks, and the loudness that they reach."""
        gain_db = -20 * np.log10(self._peak or 1)  # so that a very quiet recording is above the gate
        lufs = measure_lufs(self._blocks(gain_db), self._encoding)
        if lufs <= GATE_LUFS or self._peak < 10 ** (GATE_LUFS / 20):
            return self._limited(0), GATE_LUFS
        gain_db += target_lufs - lufs
        if self._peak * 10 ** (gain_db / 20) <= CEILING:
            return self._blocks(gain_db), target_lufs
        most_db = gain_db + MAX_MAKE_UP_DB
        lufs, slope = measure_lufs(self._limited(gain_db), self._encoding), 1.0
        for _ in range(MAX_PASSES):
            step_db = min((target_lufs - lufs) / slope, most_db - gain_db)
            if abs(target_lufs - lufs) <= TOLERANCE_LU or not step_db:
                break
            gain_db, before = gain_db + step_db, lufs
            lufs = measure_lufs(self._limited(gain_db), self._encoding)
            slope = max((lufs - before) / step_db, 0.1)
        return self._limited(gain_db), lufs

    def _blocks(self, gain_db: float) -> Iterator[np.ndarray]:
        channels = self._encoding.channels
        self._store.seek(0)
        while data := self._store.read(BLOCK_SAMPLES // channels * channels * 4):
            self._check()
            yield np.frombuffer(data, np.float32).reshape(-1, channels) * np.float32(10 ** (gain_db / 20))

    def _limited(self, gain_db: float) -> Iterator[np.ndarray]:
        blocks = self._blocks(gain_db - 20 * np.log10(CEILING))
        return (
            CEILING * block for block in limited(blocks, self._encoding.samplerate, self._encoding.channels)
        )
