"""Where a running voxsieve keeps what only its own user may reach."""

import os
from pathlib import Path

from platformdirs import user_state_path

from voxsieve.app.errors import blaming


def runtime_folder() -> Path:
    """For sockets, pipes and locks. It is made if need be, and closed to other users."""
    session = os.environ.get("XDG_RUNTIME_DIR", "")
    if os.access(session, os.W_OK):  # after `su` it is still another user's
        folder = Path(session, "voxsieve")
    else:
        folder = user_state_path("voxsieve", appauthor=False) / "run"
    with blaming(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    return folder
