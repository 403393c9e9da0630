"""Files as crashed recorders, pipes and careless programs leave them."""

import os
import re
import select
import socket
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
import sounds

from voxsieve.app.errors import UserError
from voxsieve.app.files.reader import AudioReader
from voxsieve.app.files.tags import read_tags

FFMPEG = "ffmpeg -v error"


def unchanged(cli, name):
    """What the command makes of a file, with the denoising turned off."""
    assert cli.succeeds(f"enhance {name} -o out.wav --strength 0 --force").err == ""
    return soundfile.read("out.wav")[0]


def wav(data, riff_size=None, data_size=None, frame_bytes=2, bits=16):
    form = struct.pack("<IHHIIHH", 16, 1, 1, 16000, 16000 * frame_bytes, frame_bytes, bits)
    sizes = [
        struct.pack("<I", true if given is None else given)
        for given, true in [(riff_size, 36 + len(data)), (data_size, len(data))]
    ]
    return b"RIFF" + sizes[0] + b"WAVEfmt " + form + b"data" + sizes[1] + data


@pytest.fixture
def samples(take):
    return soundfile.read("in.wav", dtype="int16")[0]


@pytest.mark.parametrize(
    ("riff_size", "data_size"),
    [(0, 0), (36, 0), (None, 0), (20036, 20000), (500036, 500000), (2**32 - 1, 2**32 - 1)],
)
def test_a_wav_from_a_crashed_recorder_gives_all_that_is_there(cli, samples, riff_size, data_size):
    Path("crashed.wav").write_bytes(wav(samples.tobytes() + b"\x01", riff_size, data_size))
    np.testing.assert_array_equal(unchanged(cli, "crashed.wav") * 32768, samples)


@pytest.mark.parametrize(
    "tail",
    [bytes(5000), b"\x55" * 300, b"ID3\x04\0\0" + b"\x11" * 2000, b"LIST\xd4\x07\0\0INFO" + b"x" * 2000],
    ids=["zeros", "sector", "id3", "list"],
)
def test_padding_or_tags_after_a_whole_wav_are_not_taken_for_sound(cli, samples, tail):
    Path("padded.wav").write_bytes(wav(samples.tobytes()) + tail)
    assert len(unchanged(cli, "padded.wav")) == len(samples)


def test_a_wav_whose_sizes_overflowed_at_4_gib_is_read_to_its_end(workdir):
    with Path("long.wav").open("wb") as file:
        file.write(wav(bytes(2000)))
        file.seek(2**32 + 2042)  # a hole, which takes no room on disk
        file.write(struct.pack("<h", 16384))
    with AudioReader("long.wav") as reader:
        assert reader.frames == 2**31 + 1000
        reader.seek(reader.frames - 2)
        assert reader.read(9).tolist() == [[0], [0.5]]
    Path("long.wav").unlink()


@pytest.mark.parametrize(("shift", "offset"), [(8, 0), (8, 1), (16, 0)])
def test_24_bits_at_either_end_of_4_bytes_are_read(cli, samples, shift, offset):
    words = (samples.astype("<i4") << shift) + offset
    Path("arecord.wav").write_bytes(wav(words.tobytes(), frame_bytes=4, bits=24))
    np.testing.assert_allclose(unchanged(cli, "arecord.wav"), samples / 32768, atol=1e-6)
    assert soundfile.info("out.wav").subtype == "PCM_24"


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW"])
def test_a_big_endian_wav_is_read(cli, samples, subtype):
    soundfile.write("big.wav", samples / 32768, 16000, subtype, endian="BIG")
    np.testing.assert_array_equal(unchanged(cli, "big.wav"), soundfile.read("big.wav")[0])


@pytest.mark.parametrize("form", ["wav", "wav -rf64 always", "flac", "aiff", "au"])
def test_a_file_written_to_a_pipe_has_no_length_and_is_read_whole(cli, samples, shell, form):
    shell(f"{FFMPEG} -i in.wav -f {form} - | cat > piped")
    np.testing.assert_array_equal(unchanged(cli, "piped") * 32768, samples)


@pytest.mark.parametrize("extension", ["flac", "mp3", "ogg", "aiff", "caf", "w64", "au"])
def test_a_file_cut_short_gives_what_is_there_and_no_stale_tail(cli, samples, extension):
    soundfile.write(f"whole.{extension}", np.tile(samples, 3), 16000)
    content = Path(f"whole.{extension}").read_bytes()
    Path(f"cut.{extension}").write_bytes(content[: len(content) * 2 // 3])
    out = unchanged(cli, f"cut.{extension}")
    assert 1.4 * len(samples) < len(out) < 2.2 * len(samples)
    np.testing.assert_allclose(out, soundfile.read(f"whole.{extension}")[0][: len(out)], atol=1e-4)


@pytest.mark.parametrize("stated_frames", [10, 100000])
def test_an_mp3_whose_header_misstates_its_length_gives_the_same_as_a_true_one(
    cli, take, shell, stated_frames
):
    content = bytearray(shell(f"{FFMPEG} -i in.wav -q:a 4 true.mp3; cat true.mp3"))
    struct.pack_into(">I", content, content.index(b"Xing") + 8, stated_frames)
    Path("false.mp3").write_bytes(content)
    out = unchanged(cli, "false.mp3")
    assert len(out) == len(take)
    np.testing.assert_allclose(out, soundfile.read("true.mp3")[0], atol=1e-4)


@pytest.mark.parametrize("form", ["-ar 8000", "-ar 22050 -ac 2", "-ar 44100", "-ar 48000 -ac 2"])
@pytest.mark.parametrize("silence", ["apad=pad_dur=3", "adelay=3000"])
def test_a_variable_rate_mp3_with_no_header_is_read_to_its_end(take, shell, form, silence):
    shell(f"{FFMPEG} -i in.wav -af {silence} {form} -q:a 2 -write_xing 0 a.mp3")
    with AudioReader("a.mp3") as reader:
        assert sum(map(len, reader.blocks())) == reader.frames
        assert 6 <= reader.frames / reader.samplerate < 6.3


def test_joined_mp3s_are_read_to_the_end_unless_their_rates_differ(cli, take, shell):
    shell(
        f"{FFMPEG} -i in.wav a.mp3 -ar 44100 b.mp3; cat a.mp3 a.mp3 > same.mp3; cat a.mp3 b.mp3 > mixed.mp3"
    )
    out = unchanged(cli, "same.mp3")
    assert 0 <= len(out) - 2 * len(take) < 4000
    assert sounds.si_sdr(out[: len(take)], out[-len(take) :]) > 40
    assert "changes part way" in cli.refuses("enhance mixed.mp3 -o mixed.wav")


@pytest.mark.parametrize("extension", ["flac", "ogg", "opus"])
@pytest.mark.parametrize("serial", ["", "-fflags +bitexact"], ids=["two serial numbers", "one"])
def test_joined_files_are_refused_rather_than_half_read(cli, take, shell, extension, serial):
    shell(f"for n in a b; do {FFMPEG} -i in.wav {serial} $n.{extension}; done; cat ?.{extension} > joined")
    assert "several recordings joined" in cli.refuses("enhance joined -o out.wav")
    assert not Path("out.wav").exists()


@pytest.mark.parametrize(
    "form",
    [
        "a.ogg",
        "a.opus",
        "a.flac",
        "a.m4a",
        "a.mp3",
        "-q:a 4 a.mp3",
        "-c:a mp3 -q:a 4 a.wav",
        "a.aac",
        "a.webm",
    ],
)
@pytest.mark.parametrize("junk", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "garbage"])
def test_damage_becomes_silence_so_that_nothing_shifts_and_one_line_says_where(cli, shell, form, junk):
    speech = sounds.speech(48000)[: 8 * 48000]
    soundfile.write("in.wav", sounds.mix(speech, sounds.noise(len(speech)), 20), 48000)
    name = form.split()[-1]
    shell(f"{FFMPEG} -i in.wav {form}")
    whole = unchanged(cli, name)
    content = bytearray(Path(name).read_bytes())
    size = len(content)
    content[size // 3 : size // 3 + size // 4] = junk(size // 4)
    Path(name).write_bytes(content)

    message = cli.succeeds(f"enhance {name} -o out.wav --strength 0 --force").err
    found = re.fullmatch(
        rf"voxsieve: {name}: audio is missing or damaged at 0:(\S+) \((\S+) s\);.*\n", message
    )
    start_s, length_s = map(float, found.groups())
    assert 1.9 < start_s < 2.8
    out = soundfile.read("out.wav")[0]
    assert not out[round((start_s + 0.1) * 48000) : round((start_s + length_s - 0.1) * 48000)].any()
    # Raw AAC's gap is reckoned from its bytes, and WebM counts in milliseconds.
    assert abs(len(out) - len(whole)) <= {"a.aac": 4800, "a.webm": 48}.get(name, 0)
    assert sounds.si_sdr(whole[-96000:], out[-96000:]) > 15


def test_an_mp3_that_lost_bytes_keeps_the_length_in_its_header(cli, take, shell):
    content = shell(f"{FFMPEG} -i in.wav -q:a 4 a.mp3; cat a.mp3")
    Path("b.mp3").write_bytes(content[:4000] + content[7001:])
    assert "missing or damaged" in cli.succeeds("enhance b.mp3 -o b.wav --strength 0").err
    out = soundfile.read("b.wav")[0]
    assert len(out) == len(take)
    assert sounds.si_sdr(unchanged(cli, "a.mp3")[-8000:], out[-8000:]) > 40


@pytest.mark.parametrize(
    "name", ["-it's $mine.m4a", "at 10:30.mp4", "file:a.mov", "http://127.0.0.1:9/a.webm"]
)
def test_a_phones_recording_is_read_to_the_sample_under_any_name(cli, shell, name):
    speech = sounds.speech(48000)[:100_001]
    soundfile.write("in.wav", speech, 48000)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    shell(f"{FFMPEG} -i in.wav memo{Path(name).suffix}")
    Path(f"memo{Path(name).suffix}").rename(name)
    assert sounds.si_sdr(speech, unchanged(cli, f'"{name}"')) > 15


def test_a_url_or_a_playlist_fetches_and_opens_nothing(cli, take, shell):
    shell(f"{FFMPEG} -i in.wav a.mp3")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        assert "No such file" in cli.refuses(f"enhance {url} -o out.wav")
        for target in (url, "a.mp3"):
            Path("a.m3u8").write_text(
                f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{target}\n#EXT-X-ENDLIST\n"
            )
            Path("list.wav").write_text(f"ffconcat version 1.0\nfile {target}\n")
            for name in ("a.m3u8", "list.wav"):
                assert "not audio" in cli.refuses(f"enhance {name} -o out.wav")
        assert select.select([server], [], [], 0)[0] == []


def test_a_film_with_no_sound_or_no_index_gets_the_cause(cli, take, shell):
    shell(f"{FFMPEG} -f lavfi -i testsrc=d=1:s=32x32 mute.mp4")
    shell(f"{FFMPEG} -i in.wav a.m4a; head -c 9000 a.m4a > cut.m4a")
    assert "no sound track" in cli.refuses("enhance mute.mp4 -o out.mp4")
    assert "index is missing" in cli.refuses("enhance cut.m4a -o out.m4a")


def test_a_file_that_is_not_audio_gets_one_line_with_its_name_and_the_cause(cli, samples):
    Path("empty.wav").touch()
    Path("text.wav").write_text("no sound here\n" * 99)
    Path("junk.mp3").write_bytes(np.random.default_rng(0).bytes(100000))
    Path("stub.wav").write_bytes(wav(b"")[:30])
    Path("dangling.wav").symlink_to("nowhere")
    causes = {"empty.wav": "the file is empty", "text.wav": "not audio", "junk.mp3": "not audio"}
    causes |= {
        "stub.wav": "its WAV header is damaged",
        "dangling.wav": "No such file",
        "./none.wav": "No such file",
    }
    for name, cause in causes.items():
        assert cli.refuses(f"enhance {name} -o out.wav").startswith(f"voxsieve: {name}: {cause}")


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.ogg", "gsm.wav", "a.m4a", "a.caf"])
def test_seeking_lands_on_the_samples_that_reading_through_gives(take, shell, name):
    take = np.tile(take, 8)
    if name == "a.m4a":
        soundfile.write("in.wav", take, 16000)
        shell(f"{FFMPEG} -i in.wav -aac_pns 0 a.m4a")  # a decoder makes up such noise anew each time
    else:
        soundfile.write(name, take, 16000, {"gsm.wav": "GSM610", "a.caf": "ALAC_16"}.get(name))
    with AudioReader(name) as reader:
        whole = np.concatenate(list(reader.blocks()))
        for start in [
            0,
            len(whole) - 10,
            10**9,
            *np.random.default_rng(0).integers(len(whole), size=8).tolist(),
        ]:
            reader.seek(start)
            np.testing.assert_allclose(reader.read(500), whole[start : start + 500], atol=1e-5)


@pytest.mark.parametrize("name", ["a.wav", "a.rf64", "a.flac", "a.mp3", "a.ogg", "a.aiff", "a.caf"])
def test_a_mangled_header_gives_finite_audio_or_a_message_and_leaks_no_file(take, capfd, name):
    with soundfile.SoundFile(name, "w", 16000, 1) as file:
        file.title = "title"
        file.write(take[:6000])
    content, random = np.fromfile(name, np.uint8), np.random.default_rng(0)
    open_files = len(os.listdir("/dev/fd"))  # noqa: PTH208
    for _ in range(100):
        mangled = content[: random.choice([len(content), random.integers(1, 200)])].copy()
        mangled[random.integers(min(len(mangled), 120), size=2)] = random.choice(
            [0, 255, random.integers(256)], 2
        )
        mangled.tofile(name)
        try:
            with AudioReader(name) as reader:
                read_tags(name)
                assert all(np.isfinite(block).all() for block in reader.blocks())
        except UserError as error:
            assert str(error).startswith(name)
    assert len(os.listdir("/dev/fd")) <= open_files  # noqa: PTH208
    assert capfd.readouterr().err == ""


def test_a_chunk_of_an_impossible_size_or_a_64_bit_sample_gets_one_line(cli, take):
    soundfile.write("a.w64", take, 16000)
    content = bytearray(Path("a.w64").read_bytes())
    content[56:64] = (2**62).to_bytes(8, "little")
    Path("a.w64").write_bytes(content)
    assert "a.w64: not audio" in cli.refuses("enhance a.w64 -o out.wav")
    Path("wide.wav").write_bytes(wav(bytes(800), frame_bytes=8, bits=64))
    assert "over 32 bits" in cli.refuses("enhance wide.wav -o out.wav")
