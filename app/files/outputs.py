"""The files that cleaning one input makes: the speech, and perhaps the residual and the plot."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from voxsieve.app.errors import blaming
from voxsieve.app.files.atomic import whole_or_nothing
from voxsieve.app.files.formats import COMPANDED, FLOAT_BITS, VIDEO_FAMILY, Encoding, encoding_for
from voxsieve.app.files.guard import Guard
from voxsieve.app.files.reader import AudioReader
from voxsieve.app.files.spool import Place, Spool, name_of
from voxsieve.app.files.tags import read_tags
from voxsieve.app.files.video import Video, track_notes, tracks_of
from voxsieve.app.files.writer import as_stored, audio_writer

LARGEST_CODE = 0.985  # of µ-law and A-law


class Outputs:
    """They are put in place as `stack` unwinds without an exception."""

    def __init__(
        self,
        stack: ExitStack,
        reader: AudioReader,
        target: Place,
        residual: Place | None,
        plot: Place | None,
        bitrate_kbps: float | None,
        *,
        overwrite: bool,
        check: Callable[[], None],
    ) -> None:
        self._stack, self._reader, self._check = stack, reader, check
        self._target, self._residual, self._plot = target, residual, plot
        paths = list(filter(None, (target, residual, plot)))
        source = name_of(reader.path)
        Guard([source]).check(*map(name_of, paths))
        _check_distinct(paths)
        # All are finished before any is put in place, and the target comes last, as the sign of a whole job.
        self._drafts = {
            path: path.file
            if isinstance(path, Spool)
            else stack.enter_context(whole_or_nothing(path, overwrite=overwrite, made_from=[source]))
            for path in paths
        }
        self._tags = read_tags(reader.path)
        bitrate = round(1000 * bitrate_kbps) if bitrate_kbps else None
        self.encoding = encoding_for(target, reader.encoding, reader.frames, bitrate)
        self.notes = track_notes(reader.demuxer, is_copied=self.encoding.format in VIDEO_FAMILY)
        self.write = self._writer(target, self.encoding)
        if residual:
            self._noise_encoding = encoding_for(residual, _linear(reader.encoding), reader.frames, bitrate)
            self._write_noise = self._writer(residual, self._noise_encoding)
        self.picture = None
        if plot:
            from voxsieve.app.files.plot import Plot

            self.picture = Plot(reader.frames, reader.samplerate)

    def with_full_scale(self, *, skip_target: bool) -> list[Place]:
        """The audio files that hold nothing louder."""
        paths = [] if skip_target or self.encoding.subtype in FLOAT_BITS else [self._target]
        if self._residual and self._noise_encoding.subtype not in FLOAT_BITS:
            paths.append(self._residual)
        return paths

    def compare(self, original: np.ndarray, speech: np.ndarray) -> np.ndarray:
        """Add a block to the residual and the plot. Returns the speech that the residual adds up with."""
        if self._residual:
            speech, noise = _split(original, speech, self.encoding.subtype, self._noise_encoding.subtype)
            self._write_noise(noise)
        if self.picture:
            self.picture.add_audio(original, speech)
        return speech

    def scratch_file(self) -> BinaryIO:
        """Beside the target, since the temporary folder is often small, or in memory."""
        from tempfile import TemporaryFile

        folder = None if isinstance(self._target, Spool) else Path(self._target).parent
        with blaming(self._target):
            file = TemporaryFile(prefix=".voxsieve-", dir=folder)  # noqa: SIM115
        self._stack.callback(_discard, file)
        return file

    def save_plot(self) -> None:
        if self.picture and self._plot:
            with blaming(self._plot):
                self.picture.save(self._drafts[self._plot])

    def _writer(self, path: Place, encoding: Encoding) -> Callable[[np.ndarray], None]:
        video = None
        if encoding.format in VIDEO_FAMILY and len(tracks_of(self._reader.demuxer)) > 1:
            video = Video(self._reader.path, self._reader.start_s, self.scratch_file(), self._check)
        return self._stack.enter_context(audio_writer(self._drafts[path], path, encoding, self._tags, video))


def _discard(file: BinaryIO) -> None:
    with suppress(OSError):  # a full disk fails once more as the buffer is flushed
        file.close()


def _check_distinct(paths: list[Place]) -> None:
    real = [path if isinstance(path, Spool) else Path(path).resolve() for path in paths]
    if len(set(real)) < len(real):
        raise ValueError("the target, the residual and the plot must be different files")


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
