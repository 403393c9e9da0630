"""Writes tags into a finished file. FFmpeg writes few of Vorbis's or iTunes's, so mutagen does."""

import io
import re
from base64 import b64encode
from contextlib import suppress
from typing import Any, BinaryIO

from mutagen import MutagenError, flac, mp4, oggopus, oggvorbis
from mutagen._vorbis import VComment, is_valid_key

from voxsieve.app.files import wav
from voxsieve.app.files.formats import WAV_FAMILY, Encoding
from voxsieve.app.files.id3 import id3_tag
from voxsieve.app.files.tags import FRONT_COVER, Tags, is_stale

# Each by FFmpeg's name for the tag.
WAV_FIELDS = {
    **{"title": b"INAM", "artist": b"IART", "album": b"IPRD", "date": b"ICRD", "genre": b"IGNR"},
    **{"track": b"ITRK", "comment": b"ICMT", "copyright": b"ICOP"},
}
VORBIS_NAMES = {"track": "tracknumber", "disc": "discnumber", "album_artist": "albumartist"}
MP4_NAMES = {*WAV_FIELDS, "album_artist", "composer", "disc", "description", "lyrics", "creation_time"}


def add_tags(file: BinaryIO, encoding: Encoding, tags: Tags) -> None:
    """An MP3 has them already, ahead of its sound. Raises OSError or ValueError."""
    file.seek(0)
    try:
        if encoding.format in WAV_FAMILY:
            wav.append_chunks(file, tags.wav_chunks or _wav_chunks(tags))
        elif encoding.format == "AIFF":
            body = id3_tag(tags)
            file.seek(0, io.SEEK_END)
            file.write(b"ID3 " + len(body).to_bytes(4) + body + bytes(len(body) % 2))
            size = file.tell() - 8
            file.seek(4)
            file.write(size.to_bytes(4))
        elif encoding.format in ("FLAC", "OGG"):
            kinds = {"flac": flac.FLAC, "opus": oggopus.OggOpus, "vorbis": oggvorbis.OggVorbis}
            _save(_with_comments(kinds[encoding.codec](file), tags), file)
        elif encoding.format in ("M4A", "MP4") and not tags.has_quicktime_keys:
            _save(_with_atoms(mp4.MP4(file), tags), file)
    except MutagenError as error:
        raise ValueError(f"could not write its tags: {error}") from error


def _save(tagged: Any, file: BinaryIO) -> None:
    file.seek(0)
    tagged.save(file)


def _wav_chunks(tags: Tags) -> bytes:
    """The list that all programs read, and ID3 for whatever that has no place for."""
    fields = [wav.chunk(WAV_FIELDS[n], v.encode() + b"\0") for n, v in tags.text.items() if n in WAV_FIELDS]
    chunks = wav.chunk(b"LIST", b"INFO" + b"".join(fields)) if fields else b""
    if tags.covers or tags.chapters or len(fields) < len(tags.text):
        chunks += wav.chunk(b"id3 ", id3_tag(tags))
    return chunks


def _with_comments(tagged: Any, tags: Tags) -> Any:
    if isinstance(tags.native, VComment):  # where a name may have several values
        comments = [(name, value) for name, value in tags.native if not _is_rewritten(name)]
    else:
        comments = [(VORBIS_NAMES.get(name, name).upper(), value) for name, value in tags.text.items()]
    for number, (start_s, _, title) in enumerate(tags.chapters[:1000]):
        minutes, milliseconds = divmod(max(0, round(1000 * start_s)), 60_000)
        time = f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
        comments += [(f"CHAPTER{number:03}", time), (f"CHAPTER{number:03}NAME", title)]
    for cover in tags.covers:
        picture = flac.Picture()
        picture.type, picture.mime, picture.data = FRONT_COVER, cover.mime, cover.data
        if isinstance(tagged, flac.FLAC):
            tagged.add_picture(picture)
        else:
            comments.append(("METADATA_BLOCK_PICTURE", b64encode(picture.write()).decode()))
    tagged.tags.extend((name, value) for name, value in comments if is_valid_key(name))
    return tagged


def _is_rewritten(name: str) -> bool:
    return is_stale(name) or re.fullmatch(r"(?i)chapter\d+(name)?|metadata_block_picture", name) is not None


def _with_atoms(tagged: Any, tags: Tags) -> Any:
    if tagged.tags is None:
        tagged.add_tags()
    if isinstance(tags.native, mp4.MP4Tags):
        tagged.update({key: value for key, value in tags.native.items() if not is_stale(key.split(":")[-1])})
    else:
        for name in tags.text.keys() - MP4_NAMES:
            with suppress(UnicodeEncodeError):  # such a name must be in Latin letters
                name.encode("latin-1")
                tagged[f"----:com.apple.iTunes:{name}"] = [tags.text[name].encode()]
    if tags.covers:
        forms = {"image/jpeg": mp4.MP4Cover.FORMAT_JPEG, "image/png": mp4.MP4Cover.FORMAT_PNG}
        tagged["covr"] = [mp4.MP4Cover(cover.data, forms[cover.mime]) for cover in tags.covers]
    return tagged
