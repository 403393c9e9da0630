"""Big-endian files that FFmpeg would misread, each as it should see them."""

import struct
from typing import BinaryIO

from voxsieve.app.files.splice import Part, patched

HEAD_BYTES = 1 << 16
# AU's number for each of WAV's kinds of sample: its format tag, and its bytes.
AU_ENCODINGS = {(1, 2): 3, (1, 3): 4, (1, 4): 5, (3, 4): 6, (3, 8): 7, (6, 1): 27, (7, 1): 1}
EXTENSIBLE = 0xFFFE


def mended(file: BinaryIO, size: int) -> list[Part] | None:
    """None if the file is right as it is."""
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if head.startswith(b"FORM"):
        return _aiff(head, size)
    return _rifx(head, size) if head.startswith(b"RIFX") else None


def _aiff(head: bytes, size: int) -> list[Part] | None:
    """From a pipe or a crashed recorder, its sizes say that it ends where its sound begins."""
    at = head.find(b"SSND")
    if at < 0 or int.from_bytes(head[4:8]) > at + 8 or size >= 2**32:
        return None
    return patched(size, {4: (size - 8).to_bytes(4), at + 4: max(0, size - at - 8).to_bytes(4)})


def _rifx(head: bytes, size: int) -> list[Part] | None:
    """FFmpeg takes this WAV's samples for little-endian. Behind an AU header it reads them rightly."""
    form, data = head.find(b"fmt ") + 8, head.find(b"data") + 8
    if not 8 <= form <= data - 24 <= len(head) - 24:
        raise ValueError("its WAV header is damaged or cut short")
    tag, channels, samplerate, _, frame_bytes = struct.unpack_from(">HHIIH", head, form)
    if tag == EXTENSIBLE:
        tag = max(head[form + 24 : form + 28], default=0)  # programs disagree on this field's byte order
    if not (encoding := AU_ENCODINGS.get((tag, frame_bytes // max(channels, 1)))):
        return None
    samples = range(data, size)[: int.from_bytes(head[data - 4 : data]) or None]
    return [struct.pack(">4s5I", b".snd", 24, 2**32 - 1, encoding, samplerate, channels), samples]
