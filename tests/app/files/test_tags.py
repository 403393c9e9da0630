"""Tags, cover art and chapters are kept wherever the output can hold them."""

import json
import struct
from pathlib import Path

import mutagen
import pytest
import soundfile
from mutagen import id3

FFMPEG = "ffmpeg -v error"
TAGS = {"title": "Café 日本, a title of well over thirty letters", "artist": "Zoë", "comment": "take 2"}
CHAPTERS = ";FFMETADATA1\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={start + 250}\ntitle={title}\n"
    for start, title in [(0, "Intro"), (250, "Zoë")]
)


@pytest.fixture
def probe(take, shell):
    """What another program sees."""
    soundfile.write("in.wav", take[:8000], 16000)

    def probed(name):
        found = json.loads(
            shell(f"ffprobe -v error -of json -show_format -show_streams -show_chapters {name}")
        )
        tags = found["streams"][0].get("tags", {}) | found["format"].get("tags", {})
        return found | {"tags": {key.lower(): value for key, value in tags.items()}}

    return probed


@pytest.mark.parametrize("source", ["wav", "mp3", "ogg", "m4a"])
@pytest.mark.parametrize("target", ["wav", "flac", "mp3", "opus", "ogg", "m4a", "aiff", "caf", "mka"])
def test_text_tags_are_kept(cli, probe, shell, source, target):
    tags = TAGS | ({} if source == "wav" else {"composer": "Ada"})
    tags |= {} if source in ("wav", "m4a") else {"guest": "Bo"}
    shell(f"{FFMPEG} -i in.wav {' '.join(f'-metadata {k}={v!r}' for k, v in tags.items())} a.{source}")
    cli.succeeds(f"enhance a.{source} -o b.{target} --strength 0")
    if target == "wav":  # ffprobe reads only the tags that every program does
        assert TAGS.items() <= probe("b.wav")["tags"].items()
        cli.succeeds("enhance b.wav -o b.flac --strength 0")
        target = "flac"
    assert tags.items() <= probe(f"b.{target}")["tags"].items()


@pytest.mark.parametrize("source", ["mp3", "m4a"])
@pytest.mark.parametrize("target", ["mp3", "flac", "opus", "ogg", "m4a", "mp4", "mka", "wav"])
def test_cover_art_and_chapters_are_kept(cli, probe, shell, source, target):
    Path("chapters.txt").write_text(CHAPTERS)
    cover = shell(f"{FFMPEG} -f lavfi -i testsrc=s=32x32 -frames 1 cover.png; cat cover.png")
    picture = "-map 0 -map 1 -c:v copy -disposition:v attached_pic"
    shell(f"{FFMPEG} -i in.wav -i cover.png -i chapters.txt {picture} -map_chapters 2 a.{source}")
    assert cli.succeeds(f"enhance a.{source} -o b.{target} --strength 0").err == ""
    assert cli.succeeds(f"enhance b.{target} -o c.{source} --strength 0").err == ""
    for name in (f"b.{target}", f"c.{source}"):
        chapters = [(float(one["start_time"]), one["tags"]["title"]) for one in probe(name)["chapters"]]
        assert chapters == [(0, "Intro"), (0.25, "Zoë")]
        assert shell(f"{FFMPEG} -i {name} -map 0:v -c copy -f image2pipe -") == cover


def test_an_mp3_keeps_id3_frames_of_any_kind_but_not_its_old_gain(cli, probe, shell):
    shell(f"{FFMPEG} -i in.wav a.mp3")
    kept = [id3.TXXX(3, "Guest", "Bo"), id3.WXXX(3, "show", "https://example.org"), id3.POPM("me", 200, 1)]
    frames = id3.ID3("a.mp3")
    for frame in (*kept, id3.TXXX(3, "replaygain_track_gain", "-3 dB")):
        frames.add(frame)
    frames.save()
    cli.succeeds("enhance a.mp3 -o b.mp3")
    assert dict(id3.ID3("b.mp3")) == {frame.HashKey: frame for frame in kept}


def test_a_tag_with_several_values_keeps_them_apart(cli, probe, shell):
    shell(f"{FFMPEG} -i in.wav a.flac")
    tagged = mutagen.File("a.flac")
    tagged["artist"] = ["Ada", "Bo"]
    tagged.save()
    cli.succeeds("enhance a.flac -o b.ogg")
    assert mutagen.File("b.ogg")["artist"] == ["Ada", "Bo"]


@pytest.mark.parametrize("target", ["aiff", "flac", "wav"])
def test_an_aiffs_artist_is_kept(cli, probe, shell, target):
    shell(f"{FFMPEG} -i in.wav -metadata author=Ada a.aiff")
    cli.succeeds(f"enhance a.aiff -o b.{target}")
    assert probe(f"b.{target}")["tags"]["artist"] == "Ada"


@pytest.mark.parametrize("target", ["flac", "mp3", "m4a"])
def test_a_wav_tagged_on_windows_is_not_garbled(cli, probe, target):
    title = "Café \N{EN DASH} 5€\0".encode("cp1252")
    info = b"INFOINAM" + struct.pack("<I", len(title)) + title
    content = Path("in.wav").read_bytes()[8:] + b"LIST" + struct.pack("<I", len(info)) + info
    Path("a.wav").write_bytes(b"RIFF" + struct.pack("<I", len(content)) + content)
    cli.succeeds(f"enhance a.wav -o b.{target}")
    assert probe(f"b.{target}")["tags"]["title"] == "Café \N{EN DASH} 5€"


@pytest.mark.parametrize("rf64", ["never", "always"])
def test_a_field_recorders_timecode_and_channels_are_kept(cli, probe, shell, rf64):
    broadcast = "-write_bext 1 -metadata time_reference=172800000 -metadata originator=Zoom"
    shell(f"{FFMPEG} -i in.wav -ar 96000 -ac 8 -c:a pcm_s24le {broadcast} -rf64 {rf64} TAKE.WAV")
    cli.succeeds("enhance TAKE.WAV -o out.wav")
    assert probe("out.wav")["tags"]["time_reference"] == "172800000"
    info = soundfile.info("out.wav")
    assert (info.frames, info.channels, info.subtype) == (48000, 8, "PCM_24")
