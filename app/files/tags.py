"""Carries text tags from file to file. libsndfile knows a few; mutagen knows the rest of ID3 and Vorbis."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from voxsieve.app.files import wav
from voxsieve.app.files.formats import WAV_FAMILY

MUTAGEN_FORMATS = ("MP3", "FLAC", "OGG")
LIBSNDFILE_NAMES = (
    "title",
    "artist",
    "album",
    "date",
    "genre",
    "tracknumber",
    "comment",
    "copyright",
    "license",
)


@dataclass(frozen=True)
class Tags:
    text: dict[str, list[str]] = field(default_factory=dict)
    wav_chunks: bytes = b""  # a WAV's own metadata, which another WAV takes as it is


def read_tags(file: BinaryIO, container: str, known: dict[str, str], wav_chunks: bytes) -> Tags:
    """`known` is what libsndfile found."""
    text = {name: [known[name]] for name in LIBSNDFILE_NAMES if known.get(name)}
    if container in MUTAGEN_FORMATS:
        from mutagen import MutagenError

        with suppress(MutagenError):  # damaged tags are no reason to refuse the sound
            text |= {name.lower(): values for name, values in _tagged(file, container).items()}
    if "comment" not in text and "description" in text:  # Vorbis's name for it
        text["comment"] = text.pop("description")
    return Tags(text, wav_chunks)


def header_tags(tags: Tags, container: str) -> dict[str, str]:
    """What libsndfile should write itself, ahead of the audio."""
    if container in (*MUTAGEN_FORMATS, "W64", "AU") or (container in WAV_FAMILY and tags.wav_chunks):
        return {}
    text = {name: "; ".join(tags.text.get(name, [])) for name in LIBSNDFILE_NAMES}
    return {name: value for name, value in text.items() if value}


def add_tags(file: BinaryIO, container: str, tags: Tags) -> None:
    """Give a finished file the tags that `header_tags` left out."""
    if container in WAV_FAMILY and tags.wav_chunks:
        wav.append_chunks(file, tags.wav_chunks)
    elif container in MUTAGEN_FORMATS and tags.text:
        from mutagen import MutagenError

        try:
            tagged = _tagged(file, container)
            for name, values in tags.text.items():
                with suppress(KeyError, ValueError):  # this format has no such tag
                    tagged[name] = values
            file.seek(0)
            tagged.save(file)
        except MutagenError as error:
            raise ValueError(f"could not write its tags: {error}") from error


def _tagged(file: BinaryIO, container: str) -> Any:
    from mutagen import File, MutagenError, easyid3, flac, id3, mp3, oggopus, oggvorbis

    easyid3.EasyID3.RegisterTXXXKey("description", "comment")  # where ffmpeg puts a comment
    easyid3.EasyID3.RegisterKey(
        "comment",
        getter=lambda frames, _: list({frame.desc: frame for frame in frames.getall("COMM")}[""]),
        setter=lambda frames, _, text: frames.add(id3.COMM(encoding=3, lang="und", text=text)),
    )
    file.seek(0)
    if container == "OGG":
        tagged = File(file, options=[oggvorbis.OggVorbis, oggopus.OggOpus])
        if tagged is None:
            raise MutagenError("unknown Ogg codec")
        return tagged
    return mp3.EasyMP3(file) if container == "MP3" else flac.FLAC(file)
