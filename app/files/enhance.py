"""One file in, one cleaned file out. `voxsieve enhance` and the window's export both come here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from threading import Event

import numpy as np

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.files import FileName
from voxsieve.app.files.atomic import whole_or_nothing
from voxsieve.app.files.formats import COMPANDED, FLOAT_BITS, Encoding, encoding_for
from voxsieve.app.files.guard import Guard
from voxsieve.app.files.limiter import limited
from voxsieve.app.files.reader import BLOCK_SAMPLES, AudioReader
from voxsieve.app.files.writer import as_stored, audio_writer
from voxsieve.dsp import Dictionary, Settings, enhance_blocks

LARGEST_CODE = 0.985  # of µ-law and A-law
MAX_LIMITED_PEAK = 2.0  # to squeeze more than 6 dB into full scale would flatten the speech


class Cancelled(Exception):
    """The job was cancelled, and left nothing behind."""


def enhance_file(
    source: FileName,
    target: FileName,
    dictionary: Dictionary,
    settings: Settings,
    *,
    residual: FileName | None = None,
    plot: FileName | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Callable[[float], object] | None = None,
    cancel: Event | None = None,
) -> None:
    """Write the speech to `target`, and if asked the removed noise to `residual` and a PNG to `plot`.

    Raises UserError or Cancelled. `progress` hears the share done, 0 to 1, in the calling thread.
    """
    with ExitStack() as stack, blaming(source):
        reader = stack.enter_context(AudioReader(source))
        # All are finished before any is put in place, and the target comes last, as the sign of a whole job.
        outputs = list(filter(None, (target, residual, plot)))
        Guard([source]).check(*outputs)
        drafts = {path: stack.enter_context(whole_or_nothing(path, overwrite=overwrite)) for path in outputs}

        tags = reader.tags()
        encoding = encoding_for(target, reader.encoding, reader.frames)
        encodings = {target: encoding}
        if residual:
            encodings[residual] = encoding_for(residual, _linear(reader.encoding), reader.frames)
        write = {
            path: stack.enter_context(audio_writer(drafts[path], path, form, tags))
            for path, form in encodings.items()
        }
        picture = None
        if plot:
            from voxsieve.app.files.plot import Plot

            picture = Plot(reader.frames, reader.samplerate)
        # The enhancer reads far ahead, so reading the input twice takes less memory than holding on to it.
        lagging = stack.enter_context(AudioReader(source)) if residual or plot else None

        blocks = _until(cancel, reader.blocks())
        for path, form in encodings.items():
            if reader.encoding.subtype in FLOAT_BITS and form.subtype not in FLOAT_BITS:
                blocks = _fitting(blocks, path)
        observer = picture.add_activations if picture else None
        pieces = enhance_blocks(blocks, reader.samplerate, dictionary, settings, jobs, observer)
        blocks = _cut(stack.enter_context(closing(pieces)), BLOCK_SAMPLES // reader.channels)
        if encoding.subtype not in FLOAT_BITS:
            blocks = limited(blocks, reader.samplerate, reader.channels)
        done = 0
        for speech in _until(cancel, blocks):
            if lagging:
                original = lagging.read(len(speech), "float64")
                if residual:
                    speech, noise = _split(original, speech, encoding.subtype, encodings[residual].subtype)
                    write[residual](noise)
                if picture:
                    picture.add_audio(original, speech)
            write[target](speech)
            done += len(speech)
            if progress:
                progress(done / reader.frames)
        if picture and plot:
            with blaming(plot):
                picture.save(drafts[plot])


def _until(cancel: Event | None, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    for block in blocks:
        if cancel and cancel.is_set():
            raise Cancelled
        yield block


def _fitting(blocks: Iterable[np.ndarray], path: FileName) -> Iterator[np.ndarray]:
    """Pass on a float file's blocks, unless one is too loud for `path`, which stops at full scale."""
    for block in blocks:
        if np.abs(block).max() > MAX_LIMITED_PEAK:
            raise UserError(f"{path}: the input is far past full scale, which this would clip; use .wav")
        yield block


def _cut(pieces: Iterable[np.ndarray], frames: int) -> Iterator[np.ndarray]:
    """Short blocks keep the copies made while writing small."""
    return (piece[start : start + frames] for piece in pieces for start in range(0, len(piece), frames))


def _linear(encoding: Encoding) -> Encoding:
    """The difference of two telephone codes is seldom a code itself."""
    return replace(encoding, subtype="PCM_16") if encoding.subtype in COMPANDED else encoding


def _split(
    original: np.ndarray, speech: np.ndarray, speech_subtype: str, noise_subtype: str
) -> tuple[np.ndarray, np.ndarray]:
    """Speech and noise that still add up to the original once each is stored."""
    if speech_subtype in COMPANDED:  # keep the difference within full scale, with room for a coarse code
        speech = speech.clip(original - LARGEST_CODE, original + LARGEST_CODE)
    noise = original - as_stored(speech, speech_subtype)
    if speech_subtype == noise_subtype:
        noise = as_stored(noise, noise_subtype)
        speech = original - noise  # takes up whatever the noise's file rounds or clips away
    return speech, noise
