"""How voxsieve starts another process of its own."""

import subprocess
import sys

# Under a windowed launcher, Windows would give each of them a console window.
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def python_running(module: str) -> list[str]:
    """The command for a module. -P keeps files in the user's folder from shadowing libraries."""
    return [sys.executable, "-P", "-m", module]
