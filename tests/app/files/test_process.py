"""What takes a process of its own: pipes, signals, a terminal and permissions."""

import os
import pty
import shlex
import shutil
import signal
import subprocess
import sys
import termios
import threading
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voxsieve.dsp import Dictionary, Enhancer

VOXSIEVE = [sys.executable, "-m", "voxsieve.app"]
ENHANCE = shlex.join([*VOXSIEVE, "enhance"])
FFMPEG = "ffmpeg -v error"
# Root ignores permissions unless it gives up the right to.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


@pytest.mark.parametrize(
    "line",
    [
        f"sox in.wav -t wav - | {ENHANCE} - -o - | sox -t wav - out.wav",
        f"{FFMPEG} -i in.wav -f flac - | {ENHANCE} - -o - --format flac | {FFMPEG} -i - out.wav",
        f"{ENHANCE} <({FFMPEG} -i in.wav -f wav -) -o out.wav",
    ],
    ids=["sox", "ffmpeg", "named"],
)
def test_a_pipe_gives_what_files_give(cli, take, shell, line):
    cli.succeeds("enhance in.wav -o direct.wav")
    shell(line)
    np.testing.assert_array_equal(soundfile.read("out.wav")[0], soundfile.read("direct.wav")[0])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"true | {ENHANCE} - -o -", "standard input: the file is empty"),
        (f"{ENHANCE} in.wav -o - | head -c 0", "standard output: Broken pipe"),
        (f"{ENHANCE} - -o in.wav --force < in.wav", "in.wav: is the input -, which is never overwritten"),
        (f"{ENHANCE} in.wav -o - >> in.wav", "-: is the input in.wav, which is never overwritten"),
    ],
    ids=["empty", "closed", "from the target", "into the source"],
)
def test_a_bad_pipe_gets_one_line(cli, take, line, message):
    run = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (1, "", f"voxsieve: {message}\n")


def test_a_film_goes_through_pipes(cli, take, shell):
    shell(f"{FFMPEG} -f lavfi -i testsrc=d=3:s=32x32 -i in.wav a.mp4")
    cli.succeeds("enhance a.mp4 -o direct.mp4")
    assert shell(f"cat a.mp4 | {ENHANCE} - -o - --format mp4") == Path("direct.mp4").read_bytes()


def test_even_kill_9_leaves_no_piped_audio_behind(take, tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(folder)}
    words = [*VOXSIEVE, "enhance", "-", "-o", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as run:
        run.stdin.write(30 * Path("in.wav").read_bytes())  # more than a pipe holds, so it is being copied
        run.stdin.flush()
        run.kill()
    assert list(folder.rglob("*")) == []


def test_raw_audio_comes_out_as_it_goes_in_with_the_live_latency(take):
    samples = soundfile.read("in.wav", dtype="int16")[0]
    words = [*VOXSIEVE, "enhance", "-", "-o", "-", "--raw", "s16le:16000:1"]
    latency = Enhancer(16000).latency
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        watchdog = threading.Timer(120, run.kill)
        watchdog.start()
        out = b""
        for end in range(800, 8001, 800):
            run.stdin.write(samples[end - 800 : end].tobytes())
            run.stdin.flush()
            out += run.stdout.read(2 * (end - latency) - len(out))
            assert len(out) == 2 * (end - latency)
        out += run.communicate()[0]
        watchdog.cancel()
    assert (run.returncode, len(out)) == (0, 16000)


@pytest.fixture
def long_take(cli, take):
    soundfile.write("in.wav", np.tile(soundfile.read("in.wav", dtype="int16")[0], 400), 16000)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_leaves_nothing(long_take, workdir, ending):
    words = [
        "env",
        "--default-signal",
        *VOXSIEVE,
        "enhance",
        "in.wav",
        "-o",
        "out.wav",
        "--residual",
        "noise.wav",
    ]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not list(workdir.glob(".*.part")):
            time.sleep(0.01)
        run.send_signal(ending)
        assert run.communicate(timeout=60)[1] == "voxsieve: interrupted\n"
    assert run.returncode == 130
    assert [path.name for path in workdir.iterdir()] == ["in.wav"]


def test_ctrl_c_stops_a_first_run_while_it_compiles(take, tmp_path):
    words = ["env", "--default-signal", f"NUMBA_CACHE_DIR={tmp_path / 'cache'}", *VOXSIEVE, "enhance"]
    with subprocess.Popen([*words, "in.wav", "-o", "out.wav"], stderr=subprocess.PIPE, text=True) as run:
        assert "compiling" in run.stderr.readline()
        run.send_signal(signal.SIGINT)
        assert run.stderr.read() == "voxsieve: interrupted\n"
    assert run.returncode == 130
    assert not Path("out.wav").exists()


def test_a_terminal_gets_a_progress_bar_but_never_audio(long_take):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with os.fdopen(screen, "rb", buffering=0) as shown:
        refused = subprocess.run(
            [*VOXSIEVE, "enhance", "in.wav", "-o", "-"], stdout=terminal, stderr=subprocess.PIPE
        )
        assert b"is a terminal" in refused.stderr
        with subprocess.Popen([*VOXSIEVE, "enhance", "in.wav", "-o", "out.wav"], stderr=terminal) as run:
            os.close(terminal)
            text = b""
            while b"left" not in text:
                text += shown.read(1000)
            run.terminate()
    assert b"%|" in text
    assert b"0 of 1 files" in text


def test_each_file_or_folder_without_permission_is_reported(cli, take):
    Path("raw/locked").mkdir(parents=True)
    Path("clean/sealed").mkdir(parents=True)
    Path("raw/sealed").mkdir()
    for name in ("secret.wav", "open.wav", "sealed/a.wav"):
        shutil.copy("in.wav", f"raw/{name}")
    for name, mode in [("raw/locked", 0), ("raw/secret.wav", 0), ("clean/sealed", 0o555)]:
        Path(name).chmod(mode)
    run = subprocess.run(
        [*AS_A_USER, *VOXSIEVE, "enhance", "raw", "-o", "clean"], capture_output=True, text=True
    )
    Path("raw/locked").chmod(0o755)
    assert sorted(run.stderr.splitlines()) == [
        "voxsieve: 1 enhanced, 0 skipped, 3 failed",
        "voxsieve: clean/sealed/a.wav: Permission denied",
        "voxsieve: raw/locked: Permission denied",
        "voxsieve: raw/secret.wav: Permission denied",
    ]


def test_a_read_only_install_with_no_home_folder_works_and_says_that_it_compiles(take, shell, workdir):
    site = workdir / "site"
    for package in ("app", "assets", "dsp", "solver"):
        source = import_module(f"voxsieve.{package}").__path__[0]
        shutil.copytree(source, site / "voxsieve" / package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(import_module("voxsieve").__file__, site / "voxsieve")
    shell("chmod -R a-w site")
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(site), "HOME": str(site / "no home")}
    words = [*AS_A_USER, *VOXSIEVE, "enhance", "in.wav", "-o", "out.wav", "--voice", "in.wav"]
    run = subprocess.run(words, env=environment, capture_output=True, text=True)
    shell("chmod -R u+w site")
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("\n") == run.stderr.count("compiling") == 1
    assert soundfile.info("out.wav").frames == len(take)


def test_a_description_survives_an_ascii_stream_and_a_reader_that_leaves(take, shell):
    Dictionary.default().with_voice(take, 16000, name="Zoë").save("mine.npz")
    describe = shlex.join([*VOXSIEVE, "dictionary", "mine.npz"])
    assert rb"Zo\xeb" in shell(f"PYTHONIOENCODING=ascii {describe}")
    assert subprocess.run(f"{describe} | head -c 0", shell=True, capture_output=True).stderr == b""
