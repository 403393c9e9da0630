"""Reads audio files a block at a time."""

import os
import shlex
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import numpy as np
from soundfile import LibsndfileError, SoundFile

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.files import FileName, mp3
from voxsieve.app.files.formats import Encoding, extension
from voxsieve.app.files.splice import Part, Splice
from voxsieve.app.files.tags import Tags, read_tags
from voxsieve.app.files.wav import WavHeader
from voxsieve.dsp.limits import MAX_AMPLITUDE, MAX_CHANNELS, checked_samplerate

BLOCK_SAMPLES = 1 << 17
MAX_SAMPLE_SECONDS = 600
UNKNOWN_FRAMES = 2**63 - 1
OGG_MAX_PAGE_BYTES = 1 << 16
VORBIS_MAX_PAGE_FRAMES = 1 << 18


class _Decoder(SoundFile):
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which glitches MP3 and fails in a FLAC with no length.
        return False

    def can_seek(self) -> bool:
        return super().seekable()


class AudioReader:
    """An open audio file. One thread at a time may use it. Every fault is a UserError that names the file."""

    def __init__(self, path: FileName) -> None:
        self._path = path
        self._wav: WavHeader | None = None
        self._position = 0
        self._has_ended = False
        with ExitStack() as opened, blaming(path):
            status = Path(path).stat()
            if stat.S_ISDIR(status.st_mode):
                next(Path(path).iterdir(), None)  # raises the true cause if it cannot be listed
            if not stat.S_ISREG(status.st_mode):
                raise ValueError("is a folder, a pipe or a device, not a file")
            if status.st_size == 0:
                raise ValueError("the file is empty")
            self._size = status.st_size
            self._file = opened.enter_context(Path(path).open("rb"))
            self._raw = opened.enter_context(Path(path).open("rb", buffering=0))  # libsndfile moves this one
            with self._offering_ffmpeg():
                self._parts = self._mended()
                self._sound = self._decoder()
            opened.callback(lambda: self._sound.close())

            self.samplerate = checked_samplerate(self._sound.samplerate)
            self.channels: int = self._sound.channels
            if self.channels > MAX_CHANNELS:
                raise ValueError(f"it has {self.channels} channels and the limit is {MAX_CHANNELS}")
            subtype = "PCM_24" if self._wav and self._wav.has_24_bits_in_32 else self._sound.subtype
            self.encoding = Encoding(self.samplerate, self.channels, self._sound.format, subtype)
            self._uses_low_bytes = self._wav is not None and self._wav.uses_low_bytes()
            self.frames: int = self._sound.frames
            if self.encoding.format == "FLAC" and not self._reaches_stated_end():
                self.frames = sum(map(len, self.blocks()))
                self._rewind()
            self._opened = opened.pop_all()

    def read(self, frames: int, dtype: str = "float32") -> np.ndarray:
        """The next (frames, channels), full scale at 1 and with 0 for NaN and Inf; fewer only at the end."""
        frames = 0 if self._has_ended else min(frames, self.frames - self._position)
        block = np.empty((frames, self.channels), "int32" if self._uses_low_bytes else dtype)
        try:
            block = self._sound.read(out=block) if frames else block
        except LibsndfileError as error:
            reached = self._sound.tell() if self._sound.can_seek() else self._position
            # A decoder that fails on the file's last bytes has met a cut, and all before it is good.
            if self._raw.tell() < self._size:
                raise self._damaged(reached) from error
            block = block[: reached - self._position]
        self._position += len(block)
        if len(block) < frames:
            if self._parts and self.encoding.format == "MP3":  # its frames were counted
                raise self._damaged(self._position)
            self._has_ended = True
        if self._uses_low_bytes:
            return (block << 8).astype(dtype) / 2**31
        if not np.abs(block).max(initial=0) <= MAX_AMPLITUDE:
            block[~(np.abs(block) <= MAX_AMPLITUDE)] = 0
        return block

    def seek(self, frame: int) -> None:
        """Past the end, there is nothing more to read."""
        frame = min(max(frame, 0), self.frames)
        if self._has_ended or not self._sound.can_seek():  # FLAC's decoder stays failed after a cut
            self._rewind()
        if frame == self.frames:
            self._position, self._has_ended = frame, True
            return
        # Telephone codecs cannot jump at all, and libsndfile misses its mark in Vorbis's last page.
        last_exact = self.frames - (VORBIS_MAX_PAGE_FRAMES if self.encoding.subtype == "VORBIS" else 0)
        landing = max(0, min(frame, last_exact))
        if self._sound.can_seek() and landing != self._position:
            try:
                self._position = self._sound.seek(landing)
            except LibsndfileError as error:
                self._has_ended = True
                raise self._damaged(frame) from error
        while len(self.read(min(frame - self._position, BLOCK_SAMPLES))):
            pass

    def blocks(self) -> Iterator[np.ndarray]:
        while len(block := self.read(BLOCK_SAMPLES // self.channels)):
            yield block

    def excerpt(self, start_s: float = 0, end_s: float = np.inf) -> np.ndarray:
        """A stretch to teach from, (frames, channels)."""
        duration_s = self.frames / self.samplerate
        if start_s and start_s >= duration_s:
            raise UserError(f"{self._path}: has nothing at {start_s:g} s, as it lasts {duration_s:.1f} s")
        length_s = min(end_s, duration_s) - start_s
        if length_s > MAX_SAMPLE_SECONDS:
            raise UserError(f"{self._path}: a sample may last {MAX_SAMPLE_SECONDS} s, not {length_s:.0f} s")
        self.seek(round(start_s * self.samplerate))
        return self.read(round(length_s * self.samplerate))

    def tags(self) -> Tags:
        with blaming(self._path):
            wav_chunks = self._wav.metadata() if self._wav else b""
            return read_tags(self._file, self.encoding.format, self._sound.copy_metadata(), wav_chunks)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _mended(self) -> list[Part] | None:
        """Where libsndfile alone would lose audio without a word, mend its view of the file or refuse."""
        head = self._file.read(18)
        if head.startswith((b"RIFF", b"RF64")) and head[8:12] == b"WAVE":
            self._wav = WavHeader(self._file)
            return self._wav.mended()
        if head.startswith(b"OggS"):
            self._file.seek(max(0, self._size - OGG_MAX_PAGE_BYTES))
            _, page_mark, last_page = self._file.read().rpartition(b"OggS\0")
            if page_mark and not head[14:].startswith(last_page[9:13]):  # the streams' serial numbers
                raise ValueError("it holds several Ogg streams")
        elif head.startswith((b"ID3", b"\xff")) or extension(self._path) == "mp3":
            return mp3.mended(self._file)
        return None

    def _decoder(self) -> _Decoder:
        if self._parts:
            return _Decoder(Splice(self._file, self._parts))
        self._raw.seek(0)
        return _Decoder(os.dup(self._raw.fileno()))  # libsndfile closes it, even when it fails to open

    def _rewind(self) -> None:
        self._sound.close()
        self._sound = self._decoder()
        self._position, self._has_ended = 0, False

    def _reaches_stated_end(self) -> bool:
        """Not so if the file was cut short, or written to a pipe."""
        try:
            return self.frames != UNKNOWN_FRAMES and self._sound.seek(self.frames - 1) > -1
        except LibsndfileError:
            return False
        finally:
            self._rewind()

    @contextmanager
    def _offering_ffmpeg(self) -> Iterator[None]:
        try:
            yield
        except LibsndfileError as error:
            raise self._refusal("not audio in a format that voxsieve reads") from error
        except ValueError as error:
            raise self._refusal(str(error)) from error

    def _damaged(self, frame: int) -> UserError:
        return self._refusal(f"damaged at {frame / self.samplerate:.1f} s")

    def _refusal(self, cause: str) -> UserError:
        source = str(self._path)
        if source != os.fspath(self._path):  # a pipe's copy
            return UserError(f"{source}: {cause}; send it through: ffmpeg -i - -vn -f wav -")
        if source.startswith("-") or ":" in Path(source).parts[0].removesuffix(Path(source).anchor):
            source = f"./{source}"  # or ffmpeg would take it for an option or a protocol
        target = source.removesuffix(Path(source).suffix) + (
            "-2.wav" if extension(source) == "wav" else ".wav"
        )
        line = shlex.join(["ffmpeg", "-i", source, "-vn", target])
        return UserError(f"{self._path}: {cause}; if it holds sound, convert it with: {line}")


def read_sample(path: FileName) -> tuple[np.ndarray, int]:
    """A whole file to teach from, (frames, channels), and its rate."""
    with AudioReader(path) as reader:
        return reader.excerpt(), reader.samplerate
