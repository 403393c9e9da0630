"""Desktop entries, as freedesktop.org specifies them."""

import re

from platformdirs import user_config_path, user_data_path

from voxsieve.app.desktop.entry import AT_LOGIN, SUMMARY, Entry, FileEntry, command
from voxsieve.assets import ICON


def launcher() -> Entry:
    return FileEntry(user_data_path() / "applications" / "voxsieve.desktop", _desktop_file(["gui"], " %f"))


def login_item() -> Entry:
    return FileEntry(user_config_path() / "autostart" / "voxsieve.desktop", _desktop_file(AT_LOGIN))


def _desktop_file(words: list[str], field: str = "") -> bytes:
    """Each word of the command is quoted, and then each value is escaped."""
    quoted = ('"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"' for word in command(words))
    keys = {
        "Type": "Application",
        "Name": "voxsieve",
        "Comment": SUMMARY,
        "Exec": " ".join(quoted) + field,
        "Icon": str(ICON),
        "Categories": "AudioVideo;Audio;",
        "StartupWMClass": "voxsieve",
    }
    escapes = str.maketrans({"\\": "\\\\", "\n": "\\n"})
    lines = ["[Desktop Entry]", *(f"{key}={value.translate(escapes)}" for key, value in keys.items()), ""]
    return "\n".join(lines).encode(errors="surrogateescape")
