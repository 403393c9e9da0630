"""Whole recordings: full look-ahead, no delay, several cores, and memory that does not grow with length."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxsieve.dsp.dictionary.dictionary import Dictionary
from voxsieve.dsp.enhancer import Enhancer
from voxsieve.dsp.limits import Floats, checked_audio, checked_instance, checked_samplerate
from voxsieve.dsp.scout import Scout
from voxsieve.dsp.settings import Settings

PIECE_SECONDS = 30  # pieces are enhanced apart, so the result does not depend on the number of threads
PIECE_SAMPLES = 12_000_000  # with many channels, pieces are shorter
RUN_IN_SECONDS = 3  # heard first, so that each piece starts with the background known
BLOCK_SAMPLES = 1_000_000
JOIN_SECONDS = 0.02
WORKING_BYTES = 150e6  # for the pieces in flight; more threads are not started than fit

Observer = Callable[[Floats, np.ndarray], None]


class _Piece(NamedTuple):
    run_in: Floats
    audio: Floats
    keep: int  # frames of `audio` that are its own; the rest is heard ahead and belongs to the next piece


class _Enhanced(NamedTuple):
    audio: Floats
    keep: int
    activations: list[Floats]
    kinds: np.ndarray


def enhance(
    audio: ArrayLike, samplerate: int, dictionary: Dictionary | None = None, settings: Settings | None = None
) -> Floats:
    """Denoise float (frames,) or (frames, channels) audio. The result has the same shape, and no delay."""
    samples = checked_audio(audio)
    enhanced, start = np.empty(samples.shape, np.float32), 0
    blocks = np.array_split(samples, samples.size // BLOCK_SAMPLES + 1)
    for piece in enhance_blocks(blocks, samplerate, dictionary, settings):
        enhanced[start : start + len(piece)] = piece
        start += len(piece)
    return enhanced.reshape(np.shape(audio))


def enhance_blocks(
    blocks: Iterable[ArrayLike],
    samplerate: int,
    dictionary: Dictionary | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
    observer: Observer | None = None,
) -> Generator[Floats, None, None]:
    """`enhance` for a recording that comes, and goes, as (frames, channels) blocks.

    `jobs` is the most threads to use. `observer` is given the activations (K, R) every 100 ms of each
    piece, and the atoms' kinds. Closing the generator stops the work.
    """
    if isinstance(blocks, np.ndarray):
        raise ValueError("blocks must be an iterable of arrays; for one array, call enhance")
    samplerate = checked_samplerate(samplerate)
    settings = checked_instance("settings", settings or Settings(), Settings)
    jobs = jobs or os.cpu_count() or 1
    cancelled = threading.Event()

    def in_order(pool: ThreadPoolExecutor) -> Iterator[_Enhanced]:
        running, scout = deque[Future[_Enhanced]](), Scout(samplerate, dictionary, settings)
        for piece in _pieces(blocks, samplerate):
            enhancer = scout.enhancer_for(piece.audio)
            running.append(pool.submit(_enhance_piece, enhancer, piece, observer is not None, cancelled))
            if len(running) > min(jobs, WORKING_BYTES // (3 * piece.audio.nbytes)):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    with ThreadPoolExecutor(jobs) as pool:
        try:
            overlap = None
            for audio, keep, activations, kinds in in_order(pool):
                if overlap is not None:
                    fade = np.linspace(1, 0, len(overlap), dtype=np.float32)[:, None]
                    audio[: len(overlap)] += fade * (overlap - audio[: len(overlap)])
                overlap = audio[keep : keep + round(JOIN_SECONDS * samplerate)].copy()
                if observer:
                    observer(np.array(activations), kinds)
                yield audio[:keep]
        finally:
            cancelled.set()


def _pieces(blocks: Iterable[ArrayLike], samplerate: int) -> Iterator[_Piece]:
    run_in, ahead, keep = RUN_IN_SECONDS * samplerate, samplerate // 2, PIECE_SECONDS * samplerate
    held, count, before = list[Floats](), 0, None
    for block in itertools.chain(blocks, [None]):
        if block is not None:
            held.append(checked_audio(block).copy())  # a reader may fill the same buffer again
            if held[-1].shape[1] != held[0].shape[1]:
                raise ValueError("all blocks must have the same number of channels")
            count += len(held[-1])
            keep = min(keep, max(run_in, PIECE_SAMPLES // held[-1].shape[1]))
        while count >= (1 if block is None else keep + ahead):
            audio = held[0] if len(held) == 1 else np.concatenate(held)
            own = keep if count >= keep + ahead else count
            # The first piece has nothing before it, so it hears its own start, and then a short silence.
            first_pass = np.pad(audio[:run_in], ((0, ahead), (0, 0))) if before is None else before
            yield _Piece(first_pass, audio[: own + ahead], own)
            held, count, before = [audio[own:]], count - own, audio[own - run_in : own].copy()


def _enhance_piece(
    enhancer: Enhancer, piece: _Piece, observed: bool, cancelled: threading.Event
) -> _Enhanced:
    step, latency = enhancer.samplerate // 10 if observed else enhancer.samplerate, enhancer.latency
    hop = enhancer.hop_samples
    enhancer.process(np.pad(piece.run_in, ((-len(piece.run_in) % hop, 0), (0, 0))))
    enhanced = np.empty((len(piece.audio) + latency, piece.audio.shape[1]), np.float32)
    activations = []
    for start in range(0, len(piece.audio), step):
        if cancelled.is_set():
            break
        block = piece.audio[start : start + step]
        enhanced[start : start + len(block)] = enhancer.process(block)
        if observed and start < piece.keep:
            activations.append(enhancer.activations)
    enhanced[-latency:] = enhancer.flush()
    return _Enhanced(enhanced[latency:], piece.keep, activations, enhancer.kinds)
