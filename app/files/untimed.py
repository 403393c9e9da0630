"""MP3 and raw AAC have no timestamps, so FFmpeg closes up a damaged stretch. This finds how long it was."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, product
from typing import BinaryIO, NamedTuple

_KBPS_1 = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_KBPS_2 = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_HEADS = product([(3, 1), (2, 2), (0, 4)], range(2), range(14), range(3), range(4))  # MPEG 1, 2 and 2.5
# The length of an MP3 frame, by the first three bytes of its header.
_MP3_BYTES = {
    bytes([0xFF, 0xE2 | version << 3 | no_crc, bitrate + 1 << 4 | rate << 2 | flags]): (
        (144_000 * _KBPS_1[bitrate] if divisor == 1 else 72_000 * _KBPS_2[bitrate])
        // ((44_100, 48_000, 32_000)[rate] // divisor)
        + (flags >> 1)
    )
    for (version, divisor), no_crc, bitrate, rate, flags in _HEADS
}
MAX_FRAME_BYTES = 1 << 13
ADTS_MARKS = (b"\xff\xf0", b"\xff\xf1", b"\xff\xf8", b"\xff\xf9")  # how a frame of raw AAC starts
TAG_MARKS = (b"ID3", b"TAG", b"APETAGEX")  # what lies between joined files
_XING = re.compile(rb"(?s)(?:Xing|Info)\0\0\0\x0f(.{4}).{108}(?:(?:LAME|Lavc|Lavf).{17}(.{3}))?")
DECODER_DELAY = 529


class Mend(NamedTuple):
    """How many of a packet's last bytes are a frame to read, and how many frames were lost in its place."""

    size: int
    lost: int


class Xing(NamedTuple):
    """What an MP3's first frame says of the rest."""

    total: int = 0  # frames
    padding: int = 0  # samples at the end that the encoder added

    @classmethod
    def found_in(cls, data: bytes) -> "Xing":
        if not (found := _XING.search(data)):
            return cls()
        padding = int.from_bytes(found[2] or b"") & 0xFFF
        return cls(int.from_bytes(found[1]), max(0, padding - DECODER_DELAY))


@dataclass
class _Junk:
    """Packets in a row that are not frames. The last one ends in the frame that follows the junk."""

    first: int
    is_tag: bool
    sizes: list[int] = field(default_factory=list)
    frame_size: int = 0

    @property
    def stop(self) -> int:
        return self.first + len(self.sizes)


class Census(NamedTuple):
    total: int  # frames, the lost ones included
    mean_bytes: float
    mends: dict[int, Mend]  # by the packet's number


def count_frames(packets: Iterable[bytes], stated: int) -> Census:
    """`stated` is the count in the header, or 0."""
    junk: list[_Junk] = []
    whole = size = count = 0
    for count, data in enumerate(packets, 1):
        if _frame_bytes(data) == len(data):
            whole, size = whole + 1, size + len(data)
            continue
        if not junk or junk[-1].stop < count - 1:
            junk.append(_Junk(count - 1, data.startswith(TAG_MARKS)))
        junk[-1].sizes.append(len(data))
        junk[-1].frame_size = _last_frame_size(data) if junk[-1].is_tag else 0
    mean_bytes = size / max(whole, 1)
    is_cut = bool(junk) and junk[-1].stop == count and not junk[-1].is_tag
    holes = [run for run in junk if not run.is_tag and run.stop < count]
    whole += sum(run.frame_size > 0 for run in junk)
    lost = [max(1, round(sum(run.sizes) / max(mean_bytes, 1))) for run in holes]
    # At a variable rate, bytes are a rough measure. The header's count is exact, unless the end is gone too.
    if holes and stated - whole >= len(holes) and not is_cut:
        ends = [round(end * (stated - whole) / sum(lost)) for end in accumulate(lost)]
        lost = [end - start for start, end in zip([0, *ends], ends, strict=False)]
    lengths = {run.first: length for run, length in zip(holes, lost, strict=True)}
    mends: dict[int, Mend] = {}
    for run in junk:
        mends |= dict.fromkeys(range(run.first, run.stop), Mend(0, 0))
        mends[run.stop - 1] = Mend(run.frame_size, lengths.get(run.first, 0))
    return Census(whole + sum(lost), mean_bytes, mends)


def with_skipped_bytes(packets: Iterable[bytes], file: BinaryIO) -> Iterator[bytes]:
    """FFmpeg hands over MP3's junk with the next frame, but steps over AAC's. This puts that back."""
    file.seek(0)
    for number, data in enumerate(packets):
        found = bytearray(file.read(len(data)))
        while (at := found.find(data, max(0, len(found) - len(data) - MAX_FRAME_BYTES))) < 0:
            if not (more := file.read(MAX_FRAME_BYTES)):
                return
            found += more
        file.seek(at + len(data) - len(found), io.SEEK_CUR)
        yield bytes(found[: at + len(data)]) if number else data


def _frame_bytes(data: bytes) -> int | None:
    if data.startswith(ADTS_MARKS):
        return int.from_bytes(data[3:6]) >> 5 & 0x1FFF
    return _MP3_BYTES.get(data[:3])


def _last_frame_size(data: bytes) -> int:
    sizes = range(min(len(data), MAX_FRAME_BYTES), 6, -1)
    return next((size for size in sizes if _frame_bytes(data[-size : 6 - size]) == size), 0)
