"""The ID3 tag of an MP3, a WAV or an AIFF."""

import io
from collections.abc import Iterator
from typing import Any

from mutagen import id3

from voxsieve.app.files.tags import FRONT_COVER, ID3_FRAMES, Tags, is_stale

STALE_FRAMES = ("TLEN", "TSSE", "RVA2")
HEADER_BYTES = 10
UTF8 = 3


def id3_tag(tags: Tags) -> bytes:
    """The source's own frames if it has any, in their version, since some players know only the older."""
    is_native = isinstance(tags.native, id3.ID3) and not tags.wav_chunks
    version = 3 if is_native and tags.native.version < (2, 4) else 4
    frames = [
        frame
        for frame in (tags.native.values() if is_native else _frames(tags))
        if frame.FrameID not in STALE_FRAMES and not is_stale(getattr(frame, "desc", ""))
    ]
    # mutagen would sort the chapters by size, and players list them as they come.
    frames.sort(key=lambda frame: getattr(frame, "start_time", -1))
    body = b"".join(_stored(frame, version) for frame in frames)
    size = bytes(len(body) >> shift & 0x7F for shift in (21, 14, 7, 0))
    return b"ID3" + bytes([version, 0, 0]) + size + body if body else b""


def _stored(frame: Any, version: int) -> bytes:
    alone = id3.ID3()
    alone.add(frame)
    if version == 3:
        alone.update_to_v23()
    alone.save(file := io.BytesIO(), v2_version=version, padding=lambda _: 0)
    return file.getvalue()[HEADER_BYTES:]


def _frames(tags: Tags) -> Iterator[Any]:
    for name, value in tags.text.items():
        if name in ID3_FRAMES:
            yield id3.Frames[ID3_FRAMES[name]](UTF8, value)
        else:
            yield id3.COMM(UTF8, "und", "", value) if name == "comment" else id3.TXXX(UTF8, name, value)
    for number, cover in enumerate(tags.covers):
        yield id3.APIC(UTF8, cover.mime, FRONT_COVER, str(number or ""), cover.data)
    names = [f"chapter{number}" for number in range(len(tags.chapters))]
    for name, (start_s, end_s, title) in zip(names, tags.chapters, strict=True):
        start, end = (max(0, round(1000 * seconds)) for seconds in (start_s, end_s))
        yield id3.CHAP(name, start, end, sub_frames=[id3.TIT2(UTF8, title)])
    if names:
        yield id3.CTOC("contents", id3.CTOCFlags.TOP_LEVEL | id3.CTOCFlags.ORDERED, names[:255])
