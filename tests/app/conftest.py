"""Fixtures for running the command as a user does, in an empty folder."""

import shlex
import subprocess
import tempfile
from typing import NamedTuple

import pytest
import soundfile
import sounds

from voxsieve.app.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """Runs `voxsieve` in this process. Words are one string, split as a shell would."""

    def __init__(self, capfd):
        self._capfd = capfd

    def run(self, words):
        self._capfd.readouterr()
        try:
            status = main(shlex.split(words))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *self._capfd.readouterr())

    def succeeds(self, words):
        outcome = self.run(words)
        assert outcome.status == 0, outcome.err
        return outcome

    def refuses(self, words):
        """Returns the one line that it must print."""
        outcome = self.run(words)
        assert outcome.status != 0
        assert outcome.err.count("\n") == 1, outcome.err
        return outcome.err


@pytest.fixture(scope="session", autouse=True)
def private_session():
    """No test reaches the voxsieve, or writes in the log, of whoever runs it."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_RUNTIME_DIR", folder)
        patch.setenv("XDG_STATE_HOME", folder)
        yield


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cli(workdir, capfd):
    from voxsieve.dsp import warm_up

    warm_up()  # or the first test would see the notice about compiling
    return Command(capfd)


@pytest.fixture
def take(workdir):
    """Writes in.wav, 3 s of noisy 16 kHz speech, and returns the clean speech."""
    clean = sounds.speech(16000)[:48000]
    soundfile.write("in.wav", sounds.mix(clean, sounds.noise(len(clean)), 5), 16000, "PCM_16")
    return clean


@pytest.fixture
def shell(workdir):
    def run(line):
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", line], check=True, stdout=subprocess.PIPE
        ).stdout

    return run
