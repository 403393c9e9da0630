"""What a file holds beside its sound: text, cover art and chapters, in a form that any format can take."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from av.stream import Disposition

from voxsieve.app.errors import blaming
from voxsieve.app.files.demuxer import Demuxer
from voxsieve.app.files.spool import Place

# These describe the old encoding or its level, and would be false of the new one.
STALE_NAMES = (
    *("encoder", "major_brand", "minor_version", "compatible_brands", "duration", "tlen", "itunsmpb", "©too"),
    *(
        "itunnorm",
        "replaygain_",
        "r128_",
        "waveformatextensible_",
        "id3v2_priv.",
        "bps",
        "number_of_",
        "_stat",
    ),
)
ID3_FRAMES = {
    **{"title": "TIT2", "artist": "TPE1", "album": "TALB", "album_artist": "TPE2", "date": "TDRC"},
    **{"genre": "TCON", "track": "TRCK", "disc": "TPOS", "composer": "TCOM", "copyright": "TCOP"},
    **{
        "publisher": "TPUB",
        "language": "TLAN",
        "performer": "TPE3",
        "encoded_by": "TENC",
        "grouping": "TIT1",
    },
}
FRONT_COVER = 3  # its number among the kinds of picture, in ID3 and FLAC
PICTURE_TYPES = {"mjpeg": "image/jpeg", "png": "image/png"}


class Cover(NamedTuple):
    mime: str
    data: bytes


class Chapter(NamedTuple):
    start_s: float
    end_s: float
    title: str


@dataclass(frozen=True)
class Tags:
    text: dict[str, str] = field(default_factory=dict)  # by FFmpeg's names
    covers: list[Cover] = field(default_factory=list)
    chapters: list[Chapter] = field(default_factory=list)
    wav_chunks: bytes = b""  # a WAV's own metadata, which another WAV takes as it is
    native: Any = None  # mutagen's view, which holds more, for a file that has tags of the same kind

    @property
    def has_quicktime_keys(self) -> bool:
        """Such as the place and the model that a phone notes. MP4 holds those or iTunes's tags, not both."""
        return any(name.startswith("com.") for name in self.text)


def read_tags(source: Place) -> Tags:
    with blaming(source), Demuxer(source, sound_only=False) as demuxer:
        container = demuxer.container
        found = container.metadata | (demuxer.sound.metadata if demuxer.format == "ogg" else {})
        text = {_name(name): as_text(value) for name, value in found.items() if not is_stale(name)}
        if "author" in text:  # AIFF's word
            text.setdefault("artist", text.pop("author"))
        pictures = [s for s in container.streams.video if s.disposition & Disposition.attached_pic]
        covers = [
            Cover(PICTURE_TYPES[stream.codec_context.name], bytes(packet))
            for stream, packet in _first_packets(demuxer, pictures)
            if stream.codec_context and stream.codec_context.name in PICTURE_TYPES
        ]
        chapters = [
            Chapter(
                float(chapter["start"] * (chapter["time_base"] or 0)),
                float(chapter["end"] * (chapter["time_base"] or 0)),
                as_text(chapter["metadata"].get("title", "")),
            )
            for chapter in container.chapters()
        ]
        native = _native(demuxer) if text or covers or chapters or demuxer.format == "mp3" else None
        if demuxer.wav and native:  # FFmpeg passes over a WAV's ID3 if it has other tags
            text |= _id3_text(native)
        return Tags(text, covers, sorted(chapters), demuxer.wav.metadata() if demuxer.wav else b"", native)


def is_stale(name: str) -> bool:
    return name.lower().startswith(STALE_NAMES)


def as_text(value: str) -> str:
    """FFmpeg passes on the bytes of old tags, which Windows programs write in their own code page."""
    data = value.encode(errors="surrogateescape")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _name(name: str) -> str:
    return as_text(name if name.startswith("com.") else name.lower())  # QuickTime minds the case


def _id3_text(frames: Any) -> dict[str, str]:
    named = {name: frames[code] for name, code in ID3_FRAMES.items() if code in frames}
    named |= {frame.desc.lower(): frame for frame in frames.getall("TXXX") if not is_stale(frame.desc)}
    return {name: "; ".join(map(str, frame.text)) for name, frame in named.items()}


def _first_packets(demuxer: Demuxer, pictures: list[Any]) -> list[tuple[Any, Any]]:
    """Covers come before all other packets."""
    packets = demuxer.container.demux(pictures)
    return [(packet.stream, packet) for _, packet in zip(pictures, packets, strict=False) if packet.size]


def _native(demuxer: Demuxer) -> Any:
    from mutagen import File, MutagenError, aiff, flac, mp3, mp4, oggopus, oggvorbis, wave

    kinds = {
        "aiff": [aiff.AIFF],
        "flac": [flac.FLAC],
        "mov": [mp4.MP4],
        "mp3": [mp3.MP3],
        "ogg": [oggvorbis.OggVorbis, oggopus.OggOpus],
        "wav": [wave.WAVE],
    }
    demuxer.file.seek(0)
    with suppress(MutagenError):  # damaged tags are no reason to refuse the sound
        tagged = File(demuxer.file, options=kinds.get(demuxer.format, []))
        return tagged and tagged.tags
    return None
