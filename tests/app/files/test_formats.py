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

FFMPEG = "ffmpeg -v error"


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


@pytest.mark.parametrize("extension", sorted(formats.CONTAINERS))
@pytest.mark.parametrize("frames", [1500, 20_001])
def test_every_format_reads_back_with_the_same_length_and_no_delay(cli, extension, frames):
    speech = np.outer(sounds.speech(48000)[48000 : 48000 + frames], [0.9, 0.5])
    soundfile.write("a.wav", speech, 48000)
    assert cli.succeeds(f"enhance a.wav -o b.{extension} --strength 0").err == ""
    assert cli.succeeds(f"enhance b.{extension} -o c.wav --strength 0").err == ""
    out = soundfile.read("c.wav")[0]
    assert out.shape == speech.shape
    assert sounds.si_sdr(speech, out) > 15


def stream(shell, name):
    return json.loads(shell(f"ffprobe -v error -of json -show_streams {name}"))["streams"][0]


@pytest.mark.parametrize(
    ("source", "words", "kbps"),
    [
        ("-b:a 320k a.mp3", "b.mp3", 320),
        ("-b:a 48k a.mp3", "b.mp3", 48),
        ("-b:a 128k a.mp3", "b.m4a", 128),
        ("-b:a 128k a.mp3", "b.mp3 --bitrate 64k", 64),
        ("-b:a 56k a.m4a", "b.m4a", 56),
        ("-b:a 160k a.ogg", "b.ogg", 160),
        ("-b:a 32k -vbr off a.opus", "b.opus", 32),
        ("-c:a alac a.m4a", "b.m4a --bitrate 80", 80),
        ("a.flac", "b.mp3", 96),
    ],
)
def test_a_lossy_output_follows_the_inputs_bitrate_unless_told(cli, shell, source, words, kbps):
    speech = sounds.speech(48000)[: 4 * 48000]
    soundfile.write("in.wav", sounds.mix(speech, sounds.noise(len(speech)), 10), 48000)
    shell(f"{FFMPEG} -i in.wav {source}")
    cli.succeeds(f"enhance {source.split()[-1]} --strength 0 -o {words}")
    target = words.split()[0]
    stated = stream(shell, target).get("bit_rate", 8 * Path(target).stat().st_size / 4)
    assert int(stated) / 1000 == pytest.approx(kbps, rel=0.2)


def with_centre_only(shell, layout, name):
    shell(f"{FFMPEG} -i in.wav -t 1 -ar 48000 -af 'pan={layout}|FC=0.9*c0' {name}")


def centre_share(shell, name):
    """By another program's idea of the centre."""
    centre, whole = (
        np.frombuffer(shell(f"{FFMPEG} -i {name} {pick} -f f32le -"), np.float32)
        for pick in ("-af 'pan=mono|c0=FC'", "")
    )
    return np.square(centre).sum() / np.square(whole).sum()


@pytest.mark.parametrize("extension", ["ogg", "opus", "m4a", "webm"])
@pytest.mark.parametrize("layout", ["3.0", "5.0", "5.1", "5.1(side)", "6.1", "7.1"])
def test_dialogue_stays_in_the_centre_there_and_back(cli, take, shell, layout, extension):
    with_centre_only(shell, layout, "a.flac")
    if (layout, extension) == ("6.1", "m4a"):
        assert "has no layout" in cli.refuses("enhance a.flac -o b.m4a")
        return
    cli.succeeds(f"enhance a.flac -o b.{extension} --strength 0")
    cli.succeeds(f"enhance b.{extension} -o c.wav --strength 0")
    assert centre_share(shell, "c.wav") > 0.99
    assert centre_share(shell, f"b.{extension}") > 0.99


@pytest.mark.parametrize("extension", ["wav", "rf64", "flac", "aiff", "caf", "mka"])
@pytest.mark.parametrize("layout", ["4.0", "3.1", "6.0", "7.1"])
def test_the_layout_is_kept(cli, take, shell, layout, extension):
    with_centre_only(shell, layout, "a.wav")
    cli.succeeds(f"enhance a.wav -o b.{extension} --strength 0")
    cli.succeeds(f"enhance b.{extension} -o c.wav --strength 0")
    assert stream(shell, "c.wav")["channel_layout"] == layout
    assert centre_share(shell, "c.wav") == pytest.approx(1)


@pytest.mark.parametrize("extension", ["ogg", "opus"])
def test_a_layout_that_ogg_lacks_is_refused(cli, take, shell, extension):
    with_centre_only(shell, "4.0", "a.wav")
    assert "has no layout FL+FR+FC+BC" in cli.refuses(f"enhance a.wav -o b.{extension}")


@pytest.mark.parametrize("extension", ["wav", "flac", "opus", "ogg", "m4a"])
@pytest.mark.parametrize("channels", [4, 6])
def test_a_recorders_tracks_keep_their_order_and_their_treble(cli, extension, channels):
    tracks = np.column_stack([sounds.speech(48000)[n * 48000 :][:24000] for n in range(1, channels + 1)])
    soundfile.write("a.wav", tracks, 48000)
    if (extension, channels) in [("ogg", 6), ("m4a", 6)]:
        assert "subwoofer" in cli.refuses(f"enhance a.wav -o b.{extension}")
        return
    cli.succeeds(f"enhance a.wav -o b.{extension} --strength 0")
    cli.succeeds(f"enhance b.{extension} -o c.wav --strength 0")
    assert min(map(sounds.si_sdr, tracks.T, soundfile.read("c.wav")[0].T)) > 10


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
