"""Single keys from the terminal, with no Enter."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def keyboard() -> Iterator[Callable[[float], str] | None]:
        """Yields a function that waits up to some seconds for keys; None with no terminal."""

        def pressed(seconds: float) -> str:
            end = time.monotonic() + seconds
            while not msvcrt.kbhit() and time.monotonic() < end:
                time.sleep(0.02)
            return msvcrt.getwch() if msvcrt.kbhit() else ""

        yield pressed if sys.stdin and sys.stdin.isatty() else None

else:
    import select
    import termios
    import tty

    @contextmanager
    def keyboard() -> Iterator[Callable[[float], str] | None]:
        """Yields a function that waits up to some seconds for keys; None with no terminal."""
        if not _in_foreground():
            yield None
            return
        before = termios.tcgetattr(0)
        try:
            yield _pressed
        finally:
            if _in_foreground():
                termios.tcsetattr(0, termios.TCSAFLUSH, before)

    def _pressed(seconds: float) -> str:
        with suppress(OSError, termios.error):  # the terminal has just been closed
            if _in_foreground():
                if termios.tcgetattr(0)[tty.LFLAG] & termios.ICANON:  # at first, and after Ctrl-Z and `fg`
                    tty.setcbreak(0)
                if not select.select([0], [], [], seconds)[0]:
                    return ""
                if keys := os.read(0, 64):
                    return keys.decode(errors="ignore")
        time.sleep(seconds)
        return ""

    def _in_foreground() -> bool:
        """A job in the background is stopped as soon as it touches the terminal."""
        with suppress(OSError):
            return os.tcgetpgrp(0) == os.getpgrp()
        return False
