import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from rig import PATIENCE_SECONDS, wait_for

from voxsieve.app.cli import main
from voxsieve.app.gui import system

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's display and sound servers")
VOXSIEVE = [sys.executable, "-m", "voxsieve.app"]


@pytest.fixture
def desktop(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"):
        monkeypatch.delenv(name, raising=False)


def test_with_no_display_it_says_so(desktop, capsys):
    assert main([]) == 1
    assert capsys.readouterr().err == f"voxsieve: {system.NO_DISPLAY}\n"


def test_a_missing_library_gives_the_install_line(desktop, monkeypatch, capsys):
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.setitem(system.X11_LIBRARIES, "libxcb-absent.so.0", "libxcb-absent0")
    assert main([]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "libxcb-absent.so.0" in line and "sudo apt install" in line and line.endswith("libxcb-absent0")


def test_when_qt_cannot_start_there_is_one_line_and_no_abort(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "nonsense")
    result = subprocess.run(VOXSIEVE, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert (result.returncode, result.stderr) == (1, f"voxsieve: {system.NO_DISPLAY}\n")


def test_a_signal_closes_the_window_and_leaves_no_process(sound_system, noise_file):
    def is_playing(process):
        with suppress(psutil.Error):  # the child that lists devices is soon gone
            return any(Path(file.path) == noise_file for file in process.open_files())

    with psutil.Popen([*VOXSIEVE, "gui", noise_file]) as program:
        try:
            engines = wait_for(lambda: [child for child in program.children() if is_playing(child)])
            program.send_signal(signal.SIGTERM)
            assert program.wait(PATIENCE_SECONDS) == 0
        except BaseException:
            program.kill()
            raise
    assert not any(engine.is_running() for engine in engines)
    assert noise_file.name in Path(os.environ["XDG_CONFIG_HOME"], "voxsieve", "window.toml").read_text()


def test_on_a_real_display_and_real_streams(monkeypatch):
    """Qt chooses its display once for each process, so these tests get their own."""
    if not all(map(shutil.which, ["xvfb-run", "xauth", "pulseaudio", "pactl"])):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs: apt install xvfb xauth pulseaudio")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x720x24"]
    tests = [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("real_streams.py")]
    result = subprocess.run([*screen, *tests], capture_output=True, text=True)
    assert result.returncode == 0 and "skipped" not in result.stdout, result.stdout + result.stderr
