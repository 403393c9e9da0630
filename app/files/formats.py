"""Which format a file is written in: the extension picks the container, and the source picks the rest."""

from dataclasses import dataclass, replace
from pathlib import Path

from voxsieve.app.errors import UserError
from voxsieve.app.files.speakers import Speakers, is_usual, usual
from voxsieve.app.files.spool import Place, Spool

CONTAINERS = {
    **dict.fromkeys(["wav", "bwf"], "WAV"),
    **{name: name.upper() for name in ("rf64", "w64", "flac")},
    **dict.fromkeys(["aiff", "aif", "aifc"], "AIFF"),
    **{name: name.upper() for name in ("caf", "au", "mp3")},
    **dict.fromkeys(["ogg", "oga", "opus"], "OGG"),
    **dict.fromkeys(["m4a", "m4b"], "M4A"),
    **dict.fromkeys(["mp4", "m4v"], "MP4"),
    **{name: name.upper() for name in ("mov", "mka", "mkv", "webm")},
}
WAV_FAMILY = ("WAV", "WAVEX", "RF64")
VIDEO_FAMILY = ("MP4", "MOV", "MKV", "WEBM")
INTEGER_BITS = {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
FLOAT_BITS = {"FLOAT": 32, "DOUBLE": 64}
COMPANDED = ("ULAW", "ALAW")
LOSSY = "LOSSY"
# Size fields of 32 bits, less room for headers and tags. AIFF's are signed.
WAV_MAX_BYTES = 2**32 - 2**24
AIFF_MAX_BYTES = 2**31 - 2**24

OPUS_RATES = (8000, 12000, 16000, 24000, 48000)
MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
AAC_RATES = (*MP3_RATES, 64000, 88200, 96000)
# The lossy codecs, with the rates and the most channels that each holds. None is any rate.
_LOSSY_CODECS: dict[str, tuple[tuple[int, ...] | None, int, str]] = {
    "mp3": (MP3_RATES, 2, "MP3 holds 1 or 2 channels at the usual rates up to 48000 Hz"),
    "aac": (AAC_RATES, 8, "AAC holds up to 8 channels at the usual rates up to 96000 Hz"),
    "opus": (OPUS_RATES, 64, "Opus holds 8000, 12000, 16000, 24000 or 48000 Hz"),
    "vorbis": (None, 64, ""),
    "ac3": ((32000, 44100, 48000), 6, "AC-3 holds up to 6 channels at 32000 to 48000 Hz"),
}
# A container's usual codec, and then others that a source may keep.
_CODECS = {
    "FLAC": ["flac"],
    "MP3": ["mp3"],
    "OGG": ["vorbis", "opus"],
    "M4A": ["aac", "alac"],
    "MP4": ["aac", "alac", "flac", "opus", "mp3", "ac3"],
    "MOV": ["aac", "alac", "pcm", "ac3"],
    "MKV": ["flac", "pcm", "aac", "opus", "mp3", "ac3"],
    "WEBM": ["opus"],
}
_CODECS["MKA"] = _CODECS["MKV"]
_WIDE = ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_DEPTHS = {
    **dict.fromkeys([*WAV_FAMILY, "W64"], ("PCM_U8", *COMPANDED, *_WIDE)),
    **dict.fromkeys(["CAF", "AU"], ("PCM_S8", *COMPANDED, *_WIDE)),
    **dict.fromkeys(["AIFF", "MOV", "MKV", "MKA"], _WIDE),
}
# What stands in for a depth that a format lacks. Failing that it is 16 bits, as for a lossy source.
_NEAREST = {"PCM_U8": "PCM_S8", "PCM_S8": "PCM_U8", "PCM_32": "PCM_24", "FLOAT": "PCM_24", "DOUBLE": "PCM_24"}
_BITS = INTEGER_BITS | FLOAT_BITS | dict.fromkeys(COMPANDED, 8)
DEFAULT_BITRATE = 96_000  # for each channel
MAX_BITS_PER_SAMPLE = 4  # which lowers the default at telephone rates


@dataclass(frozen=True)
class Encoding:
    """How audio is stored. `subtype` is soundfile's name for the bit depth, and `codec` is FFmpeg's name."""

    samplerate: int
    channels: int
    format: str
    subtype: str
    codec: str = "pcm"
    speakers: Speakers = ()
    bitrate: int = 0  # in bits a second


def extension(path: Place) -> str:
    return path.extension if isinstance(path, Spool) else Path(path).suffix[1:].lower()


def container_for(path: Place) -> str:
    if extension(path) not in CONTAINERS:
        raise UserError(f"{path}: the extension picks the format, so use one of .{' .'.join(CONTAINERS)}")
    return CONTAINERS[extension(path)]


def encoding_for(path: Place, source: Encoding, frames: int, bitrate: int | None = None) -> Encoding:
    """The nearest thing to `source` that a file called `path` can hold."""
    container = container_for(path)
    codecs = ["opus"] if extension(path) == "opus" else _CODECS.get(container, ["pcm"])
    if bitrate and set(codecs) & set(_LOSSY_CODECS):
        codecs = [codec for codec in codecs if codec in _LOSSY_CODECS]
    own = source.codec.partition("_")[0]
    is_layout_lost = own == "pcm" and container in ("MKA", "MKV") and 2 < len(source.speakers) <= 8
    codec = own if own in codecs and not is_layout_lost else codecs[0]
    if codec in _LOSSY_CODECS:
        _check_lossy(path, source, container, codec)
        rate = bitrate or _bitrate(source, codec)
        return replace(source, format=container, subtype=LOSSY, codec=codec, bitrate=rate)

    if codec != "pcm" and source.channels > 8:
        raise UserError(f"{path}: {codec.upper()} holds up to 8 channels, not {source.channels}; use .wav")
    depths = _DEPTHS[container] if codec == "pcm" else ("PCM_16", "PCM_24")
    if container == "FLAC" and frames and source.channels <= 2:
        depths = ("PCM_S8", *depths)
    subtype = next(s for s in (source.subtype, _NEAREST.get(source.subtype), "PCM_16") if s in depths)
    size = frames * source.channels * _BITS[subtype] // 8
    if container == "AIFF" and size > AIFF_MAX_BYTES:
        raise UserError(f"{path}: AIFF cannot hold over 2 GiB; use .wav or .flac")
    if container == "WAV" and size > WAV_MAX_BYTES:
        container = "RF64"
    elif container == "WAV" and source.format in WAV_FAMILY:
        container = source.format
    elif container == "WAV" and len(source.speakers) > 2:
        container = "WAVEX"
    return replace(source, format=container, subtype=subtype or "PCM_16", codec=codec, bitrate=0)


def _check_lossy(path: Place, source: Encoding, container: str, codec: str) -> None:
    rates, channels, capacity = _LOSSY_CODECS[codec]
    is_resampled = container == "WEBM"  # which has no other codec to offer a video's sound
    if source.channels > channels or not (rates is None or source.samplerate in rates or is_resampled):
        raise UserError(f"{path}: {capacity}, not {source.channels} at {source.samplerate} Hz; use .wav")
    if codec != "opus" and not source.speakers and "LFE" in usual(source.channels):
        raise UserError(f"{path}: would take one of the tracks for a subwoofer's; use .flac, .opus or .wav")
    has_layout = is_usual(source.speakers) or codec == "ac3"
    if codec == "aac":  # FFmpeg writes others, which not even it reads back
        has_layout = (has_layout and len(source.speakers) != 7) or source.speakers == ("FL", "FR", "FC", "BC")
    if not has_layout:
        raise UserError(f"{path}: its codec has no layout {'+'.join(source.speakers)}; use .flac or .wav")


def _bitrate(source: Encoding, codec: str) -> int:
    default = source.channels * min(DEFAULT_BITRATE, MAX_BITS_PER_SAMPLE * source.samplerate)
    if source.subtype != LOSSY or not source.bitrate:
        return default
    # A rate that serves a speech codec would ruin another.
    return source.bitrate if source.codec == codec else max(source.bitrate, default // 2)
