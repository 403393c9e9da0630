"""Times the window on real streams, or retakes the README's picture of it.

    xvfb-run -a -s "-screen 0 1280x720x24" python benchmarks/window.py [--seconds 120]
    xvfb-run -a -s "-screen 0 2560x1440x24" python benchmarks/window.py --screenshot docs/images/window.png

Needs the test extra, Xvfb and PulseAudio. It uses a private sound server and none of your settings.
"""

import argparse
import itertools
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from PyQt6.QtCore import QEvent, QEventLoop, QObject, QTimer
from PyQt6.QtWidgets import QWidget

from voxsieve.app.cli import parse
from voxsieve.app.gui.launch import open_window, start_qt
from voxsieve.app.live.engine import Engine
from voxsieve.assets import DEMO_CLIP
from voxsieve.dsp import warm_up

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import sounds
from rig import SAMPLERATE, Rig

# What `voxsieve` does, up to the first picture with sound in it.
FIRST_PICTURE = """
from voxsieve.app.cli import parse
from voxsieve.app.gui.system import check_system
from voxsieve.app.live.engine import Engine
from voxsieve.assets import DEMO_CLIP

args = parse(["gui", str(DEMO_CLIP)])
check_system()
with Engine() as engine:
    from voxsieve.app.gui.launch import open_window, start_qt

    app = start_qt()
    window = open_window(engine, args)
    window.player.processed.connect(lambda snapshot: len(snapshot.enhanced) and app.exit())
    app.exec()
    window.repaint()
    print(flush=True)
    window.close()
"""


def first_picture_seconds():
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-P", "-c", FIRST_PICTURE], stdout=subprocess.PIPE) as program:
        if not program.stdout.readline():
            sys.exit("the window did not start")
        return time.perf_counter() - start


class PaintCounter(QObject):
    count = 0

    def eventFilter(self, _, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the sound did not start")
        wait(0.01)


def control(window, name):
    return next(each for each in window.findChildren(QWidget) if each.accessibleName() == name)


def watch(window, seconds):
    """Pictures drawn a second, and the share of a core that the window's process and the engine's take."""

    def clocks():
        engine = sum(sum(child.cpu_times()[:2]) for child in engines)
        return np.array([time.perf_counter(), paints.count, time.process_time(), engine])

    engines = [child for child in psutil.Process().children() if "python" in child.name()]
    window.timeline.viewport().installEventFilter(paints := PaintCounter())
    before = clocks()
    wait(seconds)
    elapsed, *spent = clocks() - before
    window.timeline.viewport().removeEventFilter(paints)
    return np.array(spent) / elapsed


def dropouts_while_fiddling(window, seconds):
    """Drags the three sliders 60 times a second and the window's corner 20 times a second."""
    sliders = [control(window, name) for name in ("Strength", "Speech sparsity", "Noise sparsity")]
    steps, size = itertools.count(), window.size()

    def fiddle():
        step = next(steps)
        sweep = (1 + math.sin(step / 20)) / 2
        slider = sliders[step // 120 % len(sliders)]
        slider.setValue(round(sweep * slider.maximum()))
        if step % 3 == 0:
            window.resize(size.width() - round(120 * sweep), size.height() - round(60 * sweep))

    before = window.player.engine.health().dropouts
    hand = QTimer(interval=16, timeout=fiddle)
    hand.start()
    wait(seconds)
    hand.stop()
    return window.player.engine.health().dropouts - before


def slider_delay_ms(window, rig):
    """From a move of Strength to the change in the speakers, plus up to one block of their recorder."""
    strength, delays = control(window, "Strength"), []
    control(window, "Listen to removed noise").click()  # which is silent at strength 0
    with rig.listen() as tape:
        for _ in range(9):
            strength.setValue(0)
            wait(0.4)
            moved = tape.frames
            strength.setValue(strength.maximum())
            wait(0.4)
            delays.append(np.flatnonzero(np.abs(tape.audio[moved:]) > 1e-3)[0])
    return 1000 * statistics.median(delays) / SAMPLERATE


def measure(window, rig, seconds):
    watching = min(seconds, 20)
    speech = np.resize(sounds.speech(SAMPLERATE), round((watching + seconds + 40) * SAMPLERATE))
    demo = watch(window, watching)
    rig.play(sounds.mix(speech, sounds.noise(len(speech)), 5))
    control(window, "Microphone").click()
    wait(3)
    microphone = watch(window, watching)
    for source, (rate, own, engine) in {"demo clip": demo, "48 kHz microphone": microphone}.items():
        report(f"{source}: pictures a second", f"{rate:.1f}", "at least 30")
        report(f"{source}: the window's share of a core", f"{own:.1%}", "under 20%")
        report(f"{source}: with the engine's process", f"{own + engine:.1%}", "")
    report(
        f"dropouts in {seconds:g} s of dragging and resizing", dropouts_while_fiddling(window, seconds), "0"
    )
    report(
        "from a slider to the speakers, median of 9",
        f"{slider_delay_ms(window, rig):.0f} ms",
        "within 100 ms",
    )


def all_exemplars_shown(window):
    return all(thumbnail.lines for thumbnail in window.exemplars.thumbnails)


def take_screenshot(window, path):
    """The demo clip, once the pictures are full and at a moment of clear speech."""
    engine = window.player.engine
    control(window, "EM").click()  # so that the chart compares the two methods
    wait(window.player.file.seconds)
    control(window, "DNA").click()
    wait(window.player.file.seconds)
    wait_until(
        lambda: engine.health().output_db > engine.health().input_db - 2 and all_exemplars_shown(window)
    )
    if not window.grab().save(str(path)):
        sys.exit(f"cannot write {path}")


def report(what, measured, target):
    print(f"{what:<52}{measured:>8}   {target and f'target: {target}'}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=120, help="of dragging and resizing (default 120)")
    parser.add_argument("--screenshot", type=Path, metavar="FILE.png", help="only take a picture")
    args = parser.parse_args()
    warm_up()
    with tempfile.TemporaryDirectory() as home, Rig() as rig:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_DATA_HOME=home, XDG_STATE_HOME=home, XDG_RUNTIME_DIR=home)
        if args.screenshot:
            os.environ["QT_SCALE_FACTOR"] = "1.5"
        else:
            starts = [first_picture_seconds() for _ in range(3)]
            report("first picture, median of 3 starts", f"{statistics.median(starts):.2f} s", "within 2 s")
        app = start_qt()
        with Engine() as engine:
            window = open_window(engine, parse(["gui", str(DEMO_CLIP)]))
            wait_until(lambda: engine.health().position > 1)
            if args.screenshot:
                take_screenshot(window, args.screenshot)
            else:
                measure(window, rig, args.seconds)
            window.close()
        app.quit()


if __name__ == "__main__":
    main()
