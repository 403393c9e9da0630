"""Which format a file is written in: the extension picks the container, and the source picks the rest."""

from dataclasses import dataclass
from pathlib import Path

from voxsieve.app.errors import UserError
from voxsieve.app.files import FileName

CONTAINERS = {
    "wav": "WAV",
    "bwf": "WAV",
    "rf64": "RF64",
    "w64": "W64",
    "flac": "FLAC",
    "aiff": "AIFF",
    "aif": "AIFF",
    "aifc": "AIFF",
    "caf": "CAF",
    "au": "AU",
    "mp3": "MP3",
    "ogg": "OGG",
    "oga": "OGG",
    "opus": "OGG",
}
WAV_FAMILY = ("WAV", "WAVEX", "RF64")
INTEGER_BITS = {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
FLOAT_BITS = {"FLOAT": 32, "DOUBLE": 64}
COMPANDED = ("ULAW", "ALAW")
# Size fields of 32 bits, less room for headers and tags. AIFF's are signed.
WAV_MAX_BYTES = 2**32 - 2**24
AIFF_MAX_BYTES = 2**31 - 2**24

# The subtypes to try for each source, best first. Any other source is written as 16-bit: its own codec would
# lose quality a second time, and pad the length to whole packets.
_SUBTYPES = {
    "PCM_U8": ["PCM_U8", "PCM_S8"],
    "PCM_S8": ["PCM_S8", "PCM_U8"],
    "PCM_24": ["PCM_24"],
    "PCM_32": ["PCM_32", "PCM_24"],
    "FLOAT": ["FLOAT", "PCM_24"],
    "DOUBLE": ["DOUBLE", "PCM_24"],
    "ULAW": ["ULAW"],
    "ALAW": ["ALAW"],
    "ALAC_20": ["PCM_24"],
    "ALAC_24": ["PCM_24"],
    "ALAC_32": ["PCM_32", "PCM_24"],
}
_BITS = INTEGER_BITS | FLOAT_BITS | dict.fromkeys(COMPANDED, 8)


@dataclass(frozen=True)
class Encoding:
    """How audio is stored. `format` and `subtype` are soundfile's names."""

    samplerate: int
    channels: int
    format: str
    subtype: str


def extension(path: FileName) -> str:
    return Path(path).suffix[1:].lower()


def container_for(path: FileName) -> str:
    if extension(path) not in CONTAINERS:
        raise UserError(f"{path}: the extension picks the format, so use one of .{' .'.join(CONTAINERS)}")
    return CONTAINERS[extension(path)]


def encoding_for(path: FileName, source: Encoding, frames: int) -> Encoding:
    """The nearest thing to `source` that a file called `path` can hold."""
    from soundfile import check_format

    container = container_for(path)
    if container == "MP3":
        subtype = "MPEG_LAYER_III"
    elif container == "OGG":
        subtype = "OPUS" if extension(path) == "opus" or source.subtype == "OPUS" else "VORBIS"
    else:
        subtype = next((s for s in _SUBTYPES.get(source.subtype, []) if check_format(container, s)), "PCM_16")
        if container == "AIFF" and _BITS[subtype] == 8:
            subtype = "PCM_16"  # libsndfile counts an odd length's pad byte as one more sample
        size = frames * source.channels * _BITS[subtype] // 8
        if container == "AIFF" and size > AIFF_MAX_BYTES:
            raise UserError(f"{path}: AIFF cannot hold over 2 GiB; use .wav or .flac")
        if container == "WAV" and size > WAV_MAX_BYTES:
            container = "RF64"
        elif container == "WAV" and source.format in WAV_FAMILY:
            container = source.format
    return Encoding(source.samplerate, source.channels, container, subtype)
