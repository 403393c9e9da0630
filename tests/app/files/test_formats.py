"""The output keeps the input's form and tags, as far as its format can."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import sounds

from voxsieve.app.errors import UserError
from voxsieve.app.files import formats
from voxsieve.app.files.formats import Encoding, encoding_for
from voxsieve.app.files.reader import AudioReader

TAGS = {"title": "Café 日本, a title of well over thirty letters", "artist": "Zoë", "comment": "take 2"}


def probe(shell, name):
    """The tags that another program sees."""
    found = json.loads(shell(f"ffprobe -v error -of json -show_format -show_streams {name}"))
    tags = found["format"].get("tags", {}) | found["streams"][0].get("tags", {})
    return {key.lower(): value for key, value in tags.items()}


@pytest.mark.parametrize(
    ("source", "container", "subtype", "target", "expected"),
    [
        ("a.wav", "WAV", "PCM_24", "b.wav", "WAV PCM_24"),
        ("a.wav", "WAVEX", "PCM_32", "b.WAV", "WAVEX PCM_32"),
        ("a.wav", "RF64", "DOUBLE", "b.wav", "RF64 DOUBLE"),
        ("a.wav", "WAV", "IMA_ADPCM", "b.wav", "WAV PCM_16"),
        ("a.wav", "WAV", "FLOAT", "b.flac", "FLAC PCM_24"),
        ("a.wav", "WAV", "PCM_U8", "b.flac", "FLAC PCM_S8"),
        ("a.FLAC", "FLAC", "PCM_24", "b.aif", "AIFF PCM_24"),
        ("a.aiff", "AIFF", "PCM_S8", "b.aiff", "AIFF PCM_16"),
        ("a.caf", "CAF", "ALAC_24", "b.w64", "W64 PCM_24"),
        ("a.ogg", "OGG", "VORBIS", "b.wav", "WAV PCM_16"),
        ("a.ogg", "OGG", "OPUS", "b.ogg", "OGG OPUS"),
        ("a.mp3", "MP3", "MPEG_LAYER_III", "b.mp3", "MP3 MPEG_LAYER_III"),
        ("really-flac.mp3", "FLAC", "PCM_16", "b.ogg", "OGG VORBIS"),
    ],
)
def test_the_extension_picks_the_format_and_the_rest_is_kept(
    cli, source, container, subtype, target, expected
):
    speech = sounds.speech(48000)[:96001]
    soundfile.write(source, np.outer(speech, [0.9, 0.5]), 48000, subtype, format=container)
    assert cli.succeeds(f"enhance {source} -o {target} --strength 0").err == ""
    info = soundfile.info(target)
    assert (f"{info.format} {info.subtype}", info.samplerate, info.channels) == (expected, 48000, 2)
    assert info.frames == soundfile.info(source).frames
    assert sounds.si_sdr(speech, soundfile.read(target)[0][: len(speech), 0]) > 10


@pytest.mark.parametrize("source", ["wav", "flac", "mp3", "ogg"])
@pytest.mark.parametrize("target", ["wav", "flac", "mp3", "opus"])
def test_text_tags_are_kept(cli, take, shell, source, target):
    soundfile.write("in.wav", take[:8000], 16000)
    tags = TAGS | ({} if "wav" in (source, target) else {"composer": "Ada"})
    shell(f"ffmpeg -v error -i in.wav {' '.join(f'-metadata {k}={v!r}' for k, v in tags.items())} a.{source}")
    cli.succeeds(f"enhance a.{source} -o b.{target}")
    assert tags.items() <= probe(shell, f"b.{target}").items()


@pytest.mark.parametrize("rf64", ["never", "always"])
def test_a_field_recorders_timecode_and_channels_are_kept(cli, take, shell, rf64):
    broadcast = "-write_bext 1 -metadata time_reference=172800000 -metadata originator=Zoom"
    shell(
        f"ffmpeg -v error -i in.wav -t 0.5 -ar 96000 -ac 8 -c:a pcm_s24le {broadcast} -rf64 {rf64} TAKE.WAV"
    )
    cli.succeeds("enhance TAKE.WAV -o out.wav")
    assert probe(shell, "out.wav")["time_reference"] == "172800000"
    info = soundfile.info("out.wav")
    assert (info.frames, info.channels, info.subtype) == (48000, 8, "PCM_24")


def test_output_past_4_gib_is_rf64_and_aiff_is_refused():
    source = Encoding(48000, 2, "FLAC", "PCM_24")
    assert encoding_for("a.wav", source, 4 * 3600 * 48000).format == "WAV"
    assert encoding_for("a.wav", source, 2**32 // 6).format == "RF64"
    with pytest.raises(UserError, match="2 GiB"):
        encoding_for("a.aiff", source, 2**31 // 6)


def test_rf64_output_reads_back(cli, take, monkeypatch):
    monkeypatch.setattr(formats, "WAV_MAX_BYTES", 1000)
    cli.succeeds("enhance in.wav -o out.wav")
    assert Path("out.wav").read_bytes()[:4] == b"RF64"
    assert soundfile.info("out.wav").frames == len(take)


def test_no_samples_make_a_flac_that_opens(cli):
    soundfile.write("in.wav", np.zeros((0, 2)), 44100)
    cli.succeeds("enhance in.wav -o out.flac")
    with AudioReader("out.flac") as reader:
        assert (reader.frames, reader.channels, reader.samplerate) == (0, 2, 44100)


@pytest.mark.parametrize(
    ("samplerate", "shape", "target", "cause"),
    [
        (96000, (99, 1), "b.mp3", "b.mp3: MP3 holds"),
        (48000, (99, 4), "b.mp3", "b.mp3: MP3 holds"),
        (48000, (0, 1), "b.mp3", "b.mp3: the input holds no samples"),
        (44100, (99, 1), "b.opus", "b.opus: Opus holds"),
        (48000, (99, 10), "b.flac", "b.flac: FLAC holds"),
        (4000, (99, 1), "b.wav", "a.wav: the sample rate must be from 8000 to 192000 Hz"),
        (384000, (99, 1), "b.wav", "a.wav: the sample rate must be from 8000 to 192000 Hz"),
        (8000, (99, 65), "b.wav", "a.wav: it has 65 channels and the limit is 64"),
    ],
)
def test_what_cannot_be_held_is_refused(cli, workdir, samplerate, shape, target, cause):
    soundfile.write("a.wav", np.zeros(shape), samplerate)
    assert cause in cli.refuses(f"enhance a.wav -o {target}")
    assert [path.name for path in workdir.iterdir()] == ["a.wav"]
