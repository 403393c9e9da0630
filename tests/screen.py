"""A private X display, and a system tray on it."""

import ctypes
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from rig import PATIENCE_SECONDS

AWAIT_TRAY = """
import time
from PyQt6.QtWidgets import QApplication, QSystemTrayIcon
app = QApplication([])
while not QSystemTrayIcon.isSystemTrayAvailable():
    time.sleep(0.05)
    app.processEvents()
"""


@contextmanager
def _running(*command, **options):
    if not shutil.which(command[0]):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {command[0]}; see .ci/run")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def screen():
    """While it is entered, new processes open their windows here, and see no desktop's tray."""
    xvfb = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1280x720x24"]
    with _running(*xvfb, stdout=subprocess.PIPE, text=True) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        patch.setenv("QT_QPA_PLATFORM", "xcb")
        patch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
        yield


@contextmanager
def tray():
    with _running("trayer", "--edge", "bottom"):
        subprocess.run([sys.executable, "-c", AWAIT_TRAY], check=True, timeout=PATIENCE_SECONDS)
        yield


def press_close_button(window):
    """Send what a window manager sends."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display, target = ctypes.c_void_p(x11.XOpenDisplay(None)), int(window.winId())
    protocols, delete = (x11.XInternAtom(display, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
    client_message = (ctypes.c_long * 24)(33, 0, 0, 0, target, protocols, 32, delete)
    x11.XSendEvent(display, ctypes.c_ulong(target), 0, ctypes.c_long(0), client_message)
    x11.XCloseDisplay(display)
