"""What the libraries miss in WAV files: sizes that a crash left stale, padded samples, and most metadata."""

import io
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from voxsieve.app.files.splice import Part, patched

# Text tags, markers, and a field recorder's timecode and track names. All stay true, as no sample moves.
CARRIED_CHUNKS = (b"LIST", b"id3 ", b"ID3 ", b"cue ", b"bext", b"iXML")
MAX_CHUNK_BYTES = 1 << 22
SECTOR_BYTES = 512  # recorders fill up the last sector with whatever their buffer held
UNKNOWN_SIZE = 0xFFFFFFFF
PCM, EXTENSIBLE = 1, 0xFFFE


class WavHeader:
    """Raises ValueError unless `file` has a format chunk and a data chunk."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        self._chunks: list[tuple[bytes, range]] = list(self._walk())
        found = dict(reversed(self._chunks))
        if len(found.get(b"fmt ", b"")) < 16 or b"data" not in found:
            raise ValueError("its WAV header is damaged or cut short")
        self._format, self._data = found[b"fmt "], found[b"data"]
        self.is_stale = self._audio_follows_data()
        tag, channels, _, _, frame_bytes, bits = struct.unpack("<HHIIHH", self._read(self._format[:16]))
        is_wide = frame_bytes == 4 * channels
        self._is_padded = is_wide and tag == PCM and bits == 24
        says_24_bits = is_wide and tag == EXTENSIBLE and self._read(self._format[18:20]) == b"\x18\0"
        self.has_24_bits_in_32 = self._is_padded or says_24_bits
        is_rf64 = self._read(range(4)) == b"RF64"
        self.format = "RF64" if is_rf64 else "WAVEX" if tag == EXTENSIBLE else "WAV"

    def mended(self) -> list[Part] | None:
        """The file as FFmpeg should see it, if not as it is."""
        # It would search whatever follows the last chunk, slowly, for more.
        end = self._size if self.is_stale else min(self._size, self._chunks[-1][1].stop + SECTOR_BYTES)
        patches = {0: b"RIFF", self._data.start - 4: b"\xff" * 4} if self.is_stale else {}
        if self.has_24_bits_in_32:  # which it would take for floats
            patches[self._format.start + (14 if self._is_padded else 18)] = b"\x20"
        return patched(end, patches) if patches or end < self._size else None

    def uses_low_bytes(self) -> bool:
        """Whether 24-bit samples sit at the low end of their 32 bits, as arecord's S24_LE puts them."""
        if not self.has_24_bits_in_32:
            return False
        for block in self._blocks(self._data.start, self._size if self.is_stale else self._data.stop):
            words = np.frombuffer(block, "<u4", len(block) // 4)
            if not np.isin(words >> 24, (0, 0xFF)).all():
                return False
            if (words & 0xFF).any():
                return True
        return self._is_padded  # an extensible header promises the high end

    def metadata(self) -> bytes:
        """The chunks worth carrying over to a cleaned copy."""
        return b"".join(
            chunk(name, self._read(body))
            for name, body in self._chunks
            if name in CARRIED_CHUNKS and len(body) <= MAX_CHUNK_BYTES and body.stop <= self._size
        )

    def _walk(self) -> Iterator[tuple[bytes, range]]:
        position = 12
        self._riff_end = 8 + int.from_bytes(self._read(range(4, 8)), "little")
        long_data_size = None
        while re.fullmatch(rb"(?s)[ -~]{4}.{4}", head := self._read(range(position, position + 8))):
            name, size = struct.unpack("<4sI", head)
            if name == b"ds64" and position + 24 <= self._size:
                riff_size, long_data_size = struct.unpack(
                    "<QQ", self._read(range(position + 8, position + 24))
                )
                self._riff_end = 8 + riff_size
            if name == b"data" and long_data_size is not None:
                size = min(long_data_size, self._size)
            body = range(position + 8, position + 8 + size)
            yield name, body
            # Some programs leave out the byte that should pad a chunk to an even length.
            is_padded = size % 2 and not self._read(range(body.stop, body.stop + 1)).isalpha()
            position = body.stop + is_padded

    def _audio_follows_data(self) -> bool:
        """A crashed recorder, a pipe or an overflow at 4 GiB leaves the data's size too small."""
        end = self._data.stop
        if any(end < body.start and body.stop <= self._size for _, body in self._chunks):
            return False
        if not self._data or self._size > UNKNOWN_SIZE:
            return self._size > end
        return (
            self._riff_end <= end + 1
            and self._size - end >= SECTOR_BYTES
            and not self._read(range(end, end + 9)).lstrip(b"\0").startswith((b"ID3", b"TAG", b"APETAGEX"))
            and any(block.strip(b"\0") for block in self._blocks(end, self._size))
        )

    def _read(self, stretch: range) -> bytes:
        self._file.seek(stretch.start)
        return self._file.read(len(stretch))

    def _blocks(self, start: int, stop: int) -> Iterator[bytes]:
        stretch = range(start, min(stop, self._size))
        return (self._read(stretch[at : at + (1 << 16)]) for at in range(0, len(stretch), 1 << 16))


def chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2)


def append_chunks(file: BinaryIO, chunks: bytes) -> None:
    """Add chunks to the end of a finished WAV or RF64 file."""
    file.seek(0)
    is_rf64 = file.read(4) == b"RF64"
    file.write(bytes(file.seek(0, io.SEEK_END) % 2) + chunks)
    riff_size = file.tell() - 8
    file.seek(20 if is_rf64 else 4)
    file.write(riff_size.to_bytes(8 if is_rf64 else 4, "little"))


def set_channel_mask(file: BinaryIO, mask: int) -> None:
    """libsndfile makes one up from the count of channels."""
    file.seek(0)
    file.seek(file.read(128).index(b"fmt ") + 28)
    file.write(mask.to_bytes(4, "little"))
