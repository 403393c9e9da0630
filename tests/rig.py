"""A private PulseAudio server that gives real PortAudio streams a fake microphone and fake speakers."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

SAMPLERATE = 48_000
PATIENCE_SECONDS = 60  # only a failing test waits this long, however busy the machine is


def wait_for(condition, seconds=PATIENCE_SECONDS):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def worker():
    """The child process of the one live engine that this process runs."""
    (child,) = (each for each in psutil.Process().children() if "voxsieve.app.live.worker" in _words(each))
    return child


def _words(process):
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


def lag(late, early):
    """How many samples into `late` the sound `early` fits best."""
    size = 1 << (len(late) + len(early)).bit_length()
    match = np.fft.irfft(np.fft.rfft(late, size) * np.fft.rfft(early, size).conj())[: len(late)]
    # Relative to the energy at each place, or else the loudest place would win.
    energy = np.cumsum(np.pad(late, (1, len(early) - 1)).astype(float) ** 2)
    return int(
        np.argmax(match / np.sqrt(energy[len(early) :] - energy[: len(late)] + 1e-6 * energy[-1] + 1e-30))
    )


def _raw_format(samplerate):
    return ["--raw", "--format=float32le", "--channels=1", f"--rate={samplerate}"]


class Tape:
    """What a source has carried so far."""

    def __init__(self, path):
        self.path = path

    @property
    def frames(self):
        return self.path.stat().st_size // 4

    @property
    def audio(self):
        return np.fromfile(self.path, np.float32, self.frames)

    def wait(self, seconds=0.5):
        """Let this much more sound arrive, and return it."""
        start = self.frames
        end = start + round(seconds * SAMPLERATE)
        wait_for(lambda: self.frames >= end, seconds + PATIENCE_SECONDS)
        return self.audio[start:end]


class Rig:
    """While it is entered, this process and its children see no sound system but this one.

    The default microphone is "Fake microphone" (`mic.source`), and the default output is "Fake speakers"
    (`speakers`, heard on `speakers.monitor`).
    """

    def __enter__(self):
        if not all(map(shutil.which, ["pulseaudio", "pactl", "pacat"])):
            reason = "needs: apt install pulseaudio pulseaudio-utils libasound2-plugins libportaudio2"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
        with ExitStack() as stack:
            # pytest's own folders have paths too long for a socket.
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rig")))
            (self.folder / "client.conf").write_text("autospawn = no\n")
            (self.folder / "daemon.conf").write_text(f"default-sample-rate = {SAMPLERATE}\n")
            (self.folder / "alsa.conf").write_text("pcm.pulse.type pulse\npcm.default.type pulse\n")
            private = {
                "ALSA_CONFIG_PATH": f"{self.folder}/alsa.conf",  # hides real sound cards
                "JACK_DEFAULT_SERVER": self.folder.name,
                "JACK_NO_START_SERVER": "1",
                "PULSE_CLIENTCONFIG": f"{self.folder}/client.conf",
                "PULSE_COOKIE": f"{self.folder}/cookie",
                "PULSE_SERVER": f"unix:{self.folder}/socket",
            }
            for name in {*private, "PULSE_SINK", "PULSE_SOURCE"}:
                stack.callback(_set_variable, name, os.environ.get(name))
                _set_variable(name, private.get(name))
            self._stack = stack
            self.start_server()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start_server(self):
        folder = self.folder
        (folder / "socket").unlink(missing_ok=True)
        script = [
            *_microphone_modules("mic", "Fake microphone", SAMPLERATE, 1),
            _sink_module("speakers", "Fake speakers", SAMPLERATE, 1),
            f"module-native-protocol-unix socket={folder}/socket auth-cookie={folder}/cookie",
        ]
        defaults = "set-default-source mic.source\nset-default-sink speakers\n"
        loads = [f"load-module {module}\n" for module in script]
        (folder / "server.pa").write_text("".join([*loads[:-1], defaults, loads[-1]]))
        self.server = self._spawn(
            ["pulseaudio", "-n", f"--file={folder}/server.pa", "--use-pid-file=no", "--exit-idle-time=-1"],
            env={
                "PATH": os.environ["PATH"],
                "HOME": str(folder),
                "XDG_RUNTIME_DIR": str(folder),
                "PULSE_CONFIG": f"{folder}/daemon.conf",
                "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/none",
                "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/none",
            },
            stderr=subprocess.DEVNULL,
        )
        wait_for(lambda: subprocess.run(["pactl", "info"], capture_output=True).returncode == 0)

    def kill_server(self):
        self.server.kill()
        self.server.wait()

    @contextmanager
    def frozen(self):
        self.server.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.server.send_signal(signal.SIGCONT)

    def pactl(self, *words):
        return subprocess.check_output(["pactl", *words], text=True, timeout=PATIENCE_SECONDS).strip()

    def add_microphone(self, name, description, samplerate=SAMPLERATE, channels=1):
        """Plug in a microphone that hears `play(audio, name)`. Returns a function that unplugs it."""
        return self._plug(*_microphone_modules(name, description, samplerate, channels))

    def add_speakers(self, name, description, samplerate=SAMPLERATE, channels=1):
        """Plug in speakers, heard on `NAME.monitor`. Returns a function that unplugs them."""
        return self._plug(_sink_module(name, description, samplerate, channels))

    def play(self, audio, microphone="mic", samplerate=SAMPLERATE):
        """Start playing mono audio into a microphone. Returns the player's process."""
        with tempfile.TemporaryFile() as file:
            file.write(np.asarray(audio, np.float32).tobytes())
            file.seek(0)
            command = ["pacat", f"--device={microphone}", "--latency-msec=500", *_raw_format(samplerate)]
            return self._spawn(command, stdin=file)

    @contextmanager
    def listen(self, source="speakers.monitor"):
        """Record a source, in mono at `SAMPLERATE`, on a tape that is already running."""
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            command = ["pacat", "--record", f"--device={source}", "--latency-msec=50"]
            recorder = self._spawn([*command, *_raw_format(SAMPLERATE)], stdout=file)
        tape = Tape(Path(file.name))
        tape.wait(0.01)
        yield tape
        recorder.kill()

    def _plug(self, *modules):
        first, *_ = [self.pactl("load-module", *module.split(" ", 1)) for module in modules]
        return lambda: self.pactl("unload-module", first)  # the others go with it

    def _spawn(self, command, **options):
        process = self._stack.enter_context(subprocess.Popen(command, **options))
        self._stack.callback(process.kill)
        return process


def _set_variable(name, value):
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def _sink_module(name, description, samplerate, channels):
    # Without rewinds, a monitor carries exactly what was played.
    return (
        f"module-null-sink sink_name={name} rate={samplerate} channels={channels} format=float32le "
        f"""norewinds=1 sink_properties='device.description="{description}"'"""
    )


def _microphone_modules(name, description, samplerate, channels):
    return [
        _sink_module(name, f"Air {name}", samplerate, channels),
        f"module-remap-source master={name}.monitor source_name={name}.source "
        f"""source_properties='device.description="{description}"'""",
    ]
