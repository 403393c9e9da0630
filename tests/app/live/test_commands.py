"""`voxsieve live`, `devices` and `record`, as a user runs them."""

import os
import shutil
import signal
import subprocess
import sys
import termios
from importlib.metadata import version
from pathlib import Path

import pytest
import soundfile
import sounds
from rig import SAMPLERATE, wait_for

from voxsieve.app.cli import main
from voxsieve.app.samples import list_samples, load_sample
from voxsieve.assets import DEMO_CLIP

on_one_server = pytest.mark.parametrize("rig", ["pulseaudio"], indirect=True)


def has_virtual_mic(rig):
    return "voxsieve" in rig.pactl("list", "short", "modules")


def refusal(capsys, *words):
    assert main(words) == 1
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_devices_lists_names_and_defaults(rig, capsys):
    rig.add_speakers("usb", "Écouteurs")
    assert main(["devices"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert {"  Fake microphone  (default)", "  Fake speakers  (default)", "  Écouteurs"} <= set(lines)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_however_it_ends_the_recording_is_readable_and_nothing_stays(rig, live, talk, tmp_path, how, status):
    rig.play(talk.looped)
    path = tmp_path / "call.wav"
    run = live("--virtual-mic", "--record", path)
    run.says("dropouts")
    wait_for(lambda: path.exists() and path.stat().st_size > 5 * SAMPLERATE)
    assert has_virtual_mic(rig)
    assert "voxsieve playback" not in rig.streams("sink-inputs")
    assert run.end(how) == status
    assert not has_virtual_mic(rig)
    assert talk.gain_db(soundfile.read(path)[0][SAMPLERATE:]) > 1


def test_it_ends_on_sigterm_with_a_frozen_server_and_the_next_run_clears_up(rig, live):
    run = live("--virtual-mic")
    run.says("cleaning")
    with rig.frozen():
        run.says("does not answer")
        assert run.end(signal.SIGTERM) == 0
    assert has_virtual_mic(rig)

    run = live()
    run.says("only zeros")
    assert not has_virtual_mic(rig)


def test_a_second_voxsieve_leaves_the_first_one_its_virtual_microphone(rig, live, capsys):
    live("--virtual-mic").says("cleaning")
    assert "another voxsieve" in refusal(capsys, "live", "--virtual-mic")
    assert has_virtual_mic(rig)


@on_one_server
def test_a_recorded_sample_teaches_a_live_run_on_a_file(rig, live, talk, capsys):
    rig.play(talk.looped)
    assert main(["record", "noise", "my fan", "--seconds", "1"]) == 0
    assert "--noise='my fan'" in capsys.readouterr().out
    audio, samplerate = load_sample("noise", "my fan")
    assert len(audio) == samplerate == SAMPLERATE
    assert audio.std() > 0.2 * talk.noisy.std()
    assert "--force" in refusal(capsys, "record", "noise", "my fan")
    live("--noise", "my fan", "--input", DEMO_CLIP).says(f'cleaning "{DEMO_CLIP.name}" into "Fake speakers"')


@on_one_server
def test_a_silent_sample_is_not_stored(rig, capsys):
    assert main(["record", "voice", "me", "--seconds", "1"]) == 1
    assert "nothing was stored" in capsys.readouterr().err
    assert list_samples("voice") == []


@on_one_server
def test_a_wrong_device_name_gets_one_line(rig, capsys):
    assert 'no microphone "yeti"' in refusal(capsys, "live", "--input", "yeti")


@on_one_server
def test_no_sound_device_gets_one_line(rig, capsys):
    rig.kill_server()
    assert "no microphone was found; plug one in" in refusal(capsys, "live")
    assert "no sound device was found" in refusal(capsys, "devices")


@on_one_server
def test_missing_portaudio_gets_one_line(rig, capsys, tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "apt install libportaudio2" in refusal(capsys, "live")


def test_portaudio_that_does_not_start_gets_one_line(capsys, tmp_path, monkeypatch):
    """As where it is built with a PulseAudio back end, and no server runs."""
    (tmp_path / "sounddevice.py").write_text(
        "class PortAudioError(Exception): ...\nraise PortAudioError('no host')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/none")
    for command in ("live", "devices"):
        assert "PortAudio does not start (no host)" in refusal(capsys, command)


@pytest.mark.parametrize("option", ["--voice", "--noise", "--input"])
def test_a_recording_never_replaces_what_the_command_reads(capsys, tmp_path, option):
    shutil.copy(DEMO_CLIP, sample := tmp_path / "me.wav")
    words = ["live", "--no-output", option, str(sample), "--record", str(sample), "--force"]
    assert "is never overwritten" in refusal(capsys, *words)
    assert sample.read_bytes() == DEMO_CLIP.read_bytes()


def test_ctl_mutes_and_bypasses_what_a_call_hears(rig, live, capsys):
    def after(action, mode, lowest, highest):
        assert main(["ctl", action]) == 0
        assert capsys.readouterr().out.startswith(f"{mode}  source: Fake microphone")
        wait_for(lambda: lowest <= sounds.rms(call.wait(0.2)) <= highest)

    rig.play(0.03 * sounds.noise(120 * SAMPLERATE))
    live("--virtual-mic", "--muted").says("muted")
    silent, cleaned, raw = (0, 0), (1e-5, 0.015), (0.025, 0.035)
    with rig.listen("voxsieve") as call:
        after("status", "muted", *silent)
        assert not call.audio.any()
        after("toggle", "on", *cleaned)
        after("bypass", "bypassed", *raw)
        after("mute", "muted", *silent)
        after("unmute", "bypassed", *raw)
        after("bypass", "on", *cleaned)
        after("toggle", "muted", *silent)


def test_keys_mute_and_bypass_in_a_terminal_which_is_left_as_it_was(compiled, capsys):
    def becomes(mode):
        wait_for(lambda: main(["ctl", "status"]) == 0 and capsys.readouterr().out.startswith(mode))

    keys, terminal = os.openpty()
    before = termios.tcgetattr(terminal)
    words = [sys.executable, "-m", "voxsieve.app", "live", "--no-output", "--input", DEMO_CLIP]
    shell = ["setsid", "--ctty", "sh", "-c", 'trap : INT; "$@"; echo $?; exec sleep 600', "sh", *words]
    with subprocess.Popen(shell, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        try:
            wait_for(lambda: termios.tcgetattr(terminal) != before)
            for key, mode in [(b"m", "muted"), (b"M", "on"), (b"b", "bypassed")]:
                os.write(keys, key)
                becomes(mode)
            os.write(keys, b"\x03")
            assert run.stdout.readline() == b"0\n"
            assert termios.tcgetattr(terminal) == before
        finally:
            os.killpg(run.pid, signal.SIGKILL)


def test_only_my_voice_with_no_voice_gets_one_line(compiled, capsys):
    words = ["live", "--no-output", "--input", str(DEMO_CLIP), "--only-my-voice"]
    assert "needs a voice" in refusal(capsys, *words)


def test_doctor_reports_the_installation_and_what_it_lacks_with_no_private_path(rig, capsys, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setenv("HOME", home := str(Path(os.environ["XDG_CONFIG_HOME"]).parent))
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert f"numpy {version('numpy')}" in report and "microphone: Fake microphone  (default)" in report
    assert ("PipeWire" in report) == rig.on_pipewire and "% of one core" in report
    assert "~/config/voxsieve" in report and home not in report

    (rig.folder / "alsa.conf").write_text("pcm.default.type pulse\n")
    assert main(["doctor"]) == 1
    assert "apt install libasound2-plugins" in capsys.readouterr().out
