"""Finds an MP3's true length. libsndfile stops where the header says, or where it guesses if there is none.

That loses the end of joined files and of many with a variable bit rate, so this counts the frames and gives
libsndfile a header that is true.
"""

import io
import struct
from collections.abc import Iterator
from itertools import product
from typing import BinaryIO

from voxsieve.app.files.splice import Part

MPEG1, MPEG2, MPEG25 = 3, 2, 0
_KBPS_1 = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_KBPS_2 = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_HEADS = product([(MPEG1, 1), (MPEG2, 2), (MPEG25, 4)], range(2), range(14), range(3), range(4))
# The length of a layer III frame, by the first three bytes of its header.
FRAME_BYTES = {
    bytes([0xFF, 0xE2 | version << 3 | no_crc, bitrate + 1 << 4 | rate << 2 | flags]): (
        (144_000 * _KBPS_1[bitrate] if version == MPEG1 else 72_000 * _KBPS_2[bitrate])
        // ((44_100, 48_000, 32_000)[rate] // divisor)
        + (flags >> 1)
    )
    for (version, divisor), no_crc, bitrate, rate, flags in _HEADS
}
SEARCH_BYTES = 1 << 12
HAS_FRAMES, HAS_BYTES = 1, 2


def mended(file: BinaryIO) -> list[Part] | None:
    """The file's frames alone behind a true Xing header, or None if it holds no layer III frames."""
    runs, count = [], 0
    for run, frames in _runs(file):
        runs.append(run)
        count += frames
    if not runs:
        return None
    file.seek(runs[0].start)
    first = file.read(SEARCH_BYTES)
    is_mpeg1, is_mono = first[1] >> 3 & 3 == MPEG1, first[3] >> 6 == 3
    tag_at = 4 + ((17 if is_mono else 32) if is_mpeg1 else (9 if is_mono else 17))
    if first[tag_at : tag_at + 4] in (b"Xing", b"Info") and first[tag_at + 7] & HAS_FRAMES:
        # Keep the rest of it: it says how much of each end is the encoder's padding.
        header = bytearray(first[: FRAME_BYTES[first[:3]]])
        runs[0], count = runs[0][len(header) :], count - 1
    else:
        head = bytes([0xFF, first[1] | 1, first[2] & 0x0C | 0x90, first[3]])
        header = bytearray((head.ljust(tag_at, b"\0") + b"Xing\0\0\0\1").ljust(FRAME_BYTES[head[:3]], b"\0"))
    struct.pack_into(">I", header, tag_at + 8, count)
    if header[tag_at + 7] & HAS_BYTES:
        struct.pack_into(">I", header, tag_at + 12, (len(header) + sum(map(len, runs))) % 2**32)
    return [bytes(header), *runs]


def _runs(file: BinaryIO) -> Iterator[tuple[range, int]]:
    """Each unbroken stretch of whole frames, and how many it holds. Tags and damage lie between them."""
    size = file.seek(0, io.SEEK_END)
    position = 0
    forms: set[tuple[int, int, bool]] = set()
    while position < size:
        start, count, run_forms = position, 0, set()
        while True:
            file.seek(position)
            head = file.read(4)
            length = FRAME_BYTES.get(head[:3])
            if length is None or position + length > size:
                break
            run_forms.add((head[1] & 0x18, head[2] & 0x0C, head[3] >= 0xC0))
            position, count = position + length, count + 1
        if count >= 3 or (count and position == size):  # one or two in a row can be chance
            forms |= run_forms
            if len(forms) > 1:
                raise ValueError("its rate or channel count changes part way")
            yield range(start, position), count
        else:
            position = _next_candidate(file, start)


def _next_candidate(file: BinaryIO, position: int) -> int:
    file.seek(position)
    data = file.read(SEARCH_BYTES)
    if data.startswith(b"ID3") and len(data) >= 10:
        return position + 10 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(data[9:5:-1]))
    found = data.find(b"\xff", 1)
    return position + (found if found > 0 else len(data))
