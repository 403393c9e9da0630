"""Checks that Qt can open a window. When it cannot, Qt aborts the process and blames the wrong library."""

import ctypes
import os
import sys

from voxsieve.app.errors import UserError

# Each library that Qt's wheels take from the system, and the Debian package that holds it.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
WAYLAND_LIBRARIES = {
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
}
NO_DISPLAY = "there is no display to open a window on; `voxsieve enhance` and `voxsieve live` need none"


def check_system() -> None:
    """Raises a UserError that says what to install. Only Linux can lack anything."""
    if sys.platform != "linux":
        return
    platform = _platform()
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise UserError(NO_DISPLAY)
    # Under Wayland, Qt falls back on X11, so only its failure shows that a library was needed.
    if advice := _advice(QT_LIBRARIES | (X11_LIBRARIES if platform == "xcb" else {})):
        raise UserError(advice)


def why_qt_failed() -> str:
    """A missing library, or else a display that is named but does not answer."""
    on_wayland = sys.platform == "linux" and _platform().startswith("wayland")
    return (on_wayland and _advice(WAYLAND_LIBRARIES | X11_LIBRARIES)) or NO_DISPLAY


def _platform() -> str:
    return os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")


def _advice(needed: dict[str, str]) -> str:
    missing = {library: package for library, package in needed.items() if not _loads(library)}
    if not missing:
        return ""
    packages = " ".join(missing.values())
    return f"the window needs {', '.join(missing)}; on Debian or Ubuntu: sudo apt install {packages}"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
