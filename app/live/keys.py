"""Single keys from the terminal, with no Enter."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def keyboard() -> Iterator[Callable[[], str] | None]:
        """Yields a function that returns the keys pressed since its last call; None with no terminal."""

        def pressed() -> str:
            keys = ""
            while msvcrt.kbhit():
                keys += msvcrt.getwch()
            return keys

        yield pressed if sys.stdin and sys.stdin.isatty() else None

else:
    import select
    import termios
    import tty

    @contextmanager
    def keyboard() -> Iterator[Callable[[], str] | None]:
        """Yields a function that returns the keys pressed since its last call; None with no terminal."""
        if not _in_foreground():
            yield None
            return
        before = termios.tcgetattr(0)
        try:
            yield _pressed
        finally:
            if _in_foreground():
                termios.tcsetattr(0, termios.TCSAFLUSH, before)

    def _pressed() -> str:
        with suppress(OSError, termios.error):  # the terminal has just been closed
            if _in_foreground():
                if termios.tcgetattr(0)[tty.LFLAG] & termios.ICANON:  # at first, and after Ctrl-Z and `fg`
                    tty.setcbreak(0)
                if select.select([0], [], [], 0)[0]:
                    return os.read(0, 64).decode(errors="ignore")
        return ""

    def _in_foreground() -> bool:
        """A job in the background is stopped as soon as it touches the terminal."""
        with suppress(OSError):
            return os.tcgetpgrp(0) == os.getpgrp()
        return False
