"""Measures the live engine at 48 kHz, on real streams through a private PulseAudio server.

python benchmarks/live.py [--seconds 600]
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import sounds
from rig import SAMPLERATE, Rig, lag, wait_for, worker

from voxsieve.app.live.engine import Engine
from voxsieve.app.live.model import Route, State
from voxsieve.app.live.status import await_start
from voxsieve.app.live.streams import BUFFER_SECONDS
from voxsieve.dsp import Enhancer

SNR_DB = 5
SETTLE_SECONDS = 3  # the test for feedback ends, and the queue finds its level


def start_time(tape):
    """When a tape's first sample was heard. Its sound arrives in chunks, and none arrives early."""
    estimates = []
    for _ in range(500):
        frames = tape.frames
        estimates.append(time.monotonic() - frames / SAMPLERATE)
        time.sleep(0.001)
    return min(estimates)


def listen(rig, noisy):
    """Play the sound into the microphone. Returns what the speakers made of it, and its delay in ms."""
    with rig.listen("mic.monitor") as microphone, rig.listen("speakers.monitor") as speakers:
        rig.play(noisy).wait()
        speakers.wait(0.5)
        offset = start_time(speakers) - start_time(microphone)
    heard_at, played_at = lag(microphone.audio, noisy), lag(speakers.audio, noisy)
    return speakers.audio[played_at:][: len(noisy)], 1000 * (offset + (played_at - heard_at) / SAMPLERATE)


def soak(rig, engine, child, noisy, seconds):
    """Returns each frame's time in ms, the share of a core, and both processes' memory in MB each second."""
    frame_ms, memory = [], []
    player = rig.play(np.resize(noisy, (seconds + 5) * SAMPLERATE))
    engine.snapshot()

    def cpu_seconds():  # without this thread, which only measures
        return sum(child.cpu_times()[:2]) + time.process_time() - time.thread_time()

    started, spent = time.monotonic(), cpu_seconds()
    for _ in range(seconds):
        time.sleep(1)
        frame_ms.append(engine.snapshot().frame_ms)
        memory.append(sum(process.memory_info().rss for process in (child, psutil.Process())) / 1e6)
    share = (cpu_seconds() - spent) / (time.monotonic() - started)
    player.kill()
    return np.concatenate(frame_ms), share, memory


def realigned(played, direct):
    """Line each 50 ms up anew, as a block that the queue skips or repeats shifts all that follows.

    Also returns the number of such shifts.
    """
    step, reach = SAMPLERATE // 20, SAMPLERATE // 10
    padded, pieces, lags = np.pad(played, 2 * reach), [], []
    for start in range(0, len(direct), step):
        wanted, nearby = direct[start : start + step], padded[start + reach : start + step + 3 * reach]
        lags.append(lag(nearby, wanted))
        pieces.append(nearby[lags[-1] :][: len(wanted)])
    return np.concatenate(pieces), np.count_nonzero(np.diff(lags))


def fault_seconds(rig, engine):
    """How long the engine takes to tell of each fault, and to close on a frozen server."""

    def until_told():
        started = time.monotonic()
        wait_for(lambda: engine.health().state is State.WAITING)
        return time.monotonic() - started

    def until_well():
        wait_for(lambda: engine.health().state is State.RUNNING)
        time.sleep(1)

    unplug = rig.add_microphone("usb", "USB microphone")
    engine.start(Route("USB"))
    until_well()
    unplug()
    seconds = {"message for an unplugged microphone": until_told()}
    engine.start(Route())
    until_well()
    rig.kill_server()
    seconds["message for a dead server"] = until_told()
    rig.start_server()
    until_well()
    with rig.frozen():
        seconds["message for a frozen server"] = until_told()
        started = time.monotonic()
        engine.close()
        seconds["exit on a frozen server"] = time.monotonic() - started
    return seconds


def idle_streams_share(seconds=5):
    """The share of a core that PortAudio takes for an input and an output that do nothing."""
    import sounddevice

    options = {"blocksize": SAMPLERATE // 100, "channels": 1, "latency": BUFFER_SECONDS}
    with (
        sounddevice.RawInputStream(SAMPLERATE, callback=lambda *_: None, **options),
        sounddevice.RawOutputStream(SAMPLERATE, callback=lambda *_: None, **options),
    ):
        spent = time.process_time()
        time.sleep(seconds)
        return (time.process_time() - spent) / seconds


def row(what, value, unit, most=None):
    verdict = "" if most is None else f"target at most {most:g}: {'met' if value <= most else 'MISSED'}"
    print(f"{what:52} {value:8.2f} {unit:3} {verdict}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="length of the long run (default 600)")
    seconds = parser.parse_args().seconds

    clean = sounds.speech(SAMPLERATE)
    noisy = sounds.mix(clean, sounds.noise(len(clean)), SNR_DB)
    enhancer = Enhancer(SAMPLERATE)
    direct = np.concatenate([enhancer.process(noisy), enhancer.flush()])[enhancer.latency :]

    with Rig() as rig:
        with Engine() as engine:
            engine.start(Route())
            await_start(engine)
            child = worker()
            time.sleep(SETTLE_SECONDS)
            played, first_delay = listen(rig, noisy)
            frame_ms, share, memory = soak(rig, engine, child, noisy, seconds)
            _, last_delay = listen(rig, noisy)
            health, child_mb = engine.health(), child.memory_info().rss / 1e6
            faults = fault_seconds(rig, engine)
        floor = idle_streams_share()

    played, shifts = realigned(played, direct)
    live_db, direct_db = sounds.si_sdr(clean, played), sounds.si_sdr(clean, direct)
    row("microphone to speakers, at the start", first_delay, "ms", 80)
    row(f"microphone to speakers, after {seconds} s", last_delay, "ms", 80)
    row("  as the status line gives it", health.delay_ms, "ms")
    row("dropouts", health.dropouts, "", 0)
    row("memory of the child process", child_mb, "MB")
    row("memory growth, after the first fifth of the run", memory[-1] - memory[len(memory) // 5], "MB", 2)
    row("frame time, median", np.median(frame_ms), "ms")
    row("frame time, 99.9th percentile", np.percentile(frame_ms, 99.9), "ms", 2)
    row("CPU of the whole engine, of one core", 100 * share, "%", 5)
    row("  of two PortAudio streams that do nothing", 100 * floor, "%")
    row(f"SI-SDR lost against Enhancer.process ({direct_db:.1f} dB)", direct_db - live_db, "dB", 0.5)
    row("  shifts of the delay in those 10 s", shifts, "")
    for what, taken in faults.items():
        row(what, taken, "s", 2)


if __name__ == "__main__":
    main()
