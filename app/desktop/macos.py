"""An application in the user's own Applications folder, and a launch agent."""

import plistlib
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from voxsieve.app.desktop.entry import AT_LOGIN, SUMMARY, Entry, FileEntry, command
from voxsieve.app.errors import blaming
from voxsieve.assets import ICON

IDENTIFIER = "app.voxsieve"


def launcher() -> Entry:
    return Bundle()


def login_item() -> Entry:
    agent = {
        "Label": IDENTIFIER,
        "ProgramArguments": command(AT_LOGIN),
        "RunAtLoad": True,
        "ProcessType": "Interactive",  # or launchd would ration its CPU
    }
    return FileEntry(Path.home() / "Library" / "LaunchAgents" / f"{IDENTIFIER}.plist", plistlib.dumps(agent))


class Bundle:
    """A bundle around a script. macOS ends a bundle that opens the microphone and has not said why."""

    def __init__(self) -> None:
        self._contents = Path.home() / "Applications" / "voxsieve.app" / "Contents"

    @property
    def exists(self) -> bool:
        return self._contents.is_dir()

    def add(self) -> None:
        about = {
            "CFBundleName": "voxsieve",
            "CFBundleIdentifier": IDENTIFIER,
            "CFBundlePackageType": "APPL",
            "CFBundleExecutable": "voxsieve",
            "CFBundleIconFile": "voxsieve.icns",
            "NSMicrophoneUsageDescription": f"{SUMMARY}.",
        }
        picture = ICON.read_bytes()  # an icon file is a list of sized parts, and "ic08" is a 256-pixel PNG
        part = b"ic08" + (8 + len(picture)).to_bytes(4) + picture
        files = {
            "Info.plist": plistlib.dumps(about),
            "Resources/voxsieve.icns": b"icns" + (8 + len(part)).to_bytes(4) + part,
            "MacOS/voxsieve": f"#!/bin/sh\nexec {shlex.join(command(['gui']))}\n".encode(),
        }
        for name, content in files.items():
            FileEntry(self._contents / name, content).add()
        with blaming(self._contents):
            (self._contents / "MacOS" / "voxsieve").chmod(0o755)

    def remove(self) -> None:
        with blaming(self._contents.parent), suppress(FileNotFoundError):
            shutil.rmtree(self._contents.parent)
