"""The sound system for as long as it works, and a new one after that."""

import time
from collections.abc import Callable

from voxsieve.app.errors import UserError
from voxsieve.app.live.devices import Devices
from voxsieve.app.live.patchbay import Patchbay
from voxsieve.app.live.system import SoundSystem, connect
from voxsieve.app.live.watchdog import QUICK_SECONDS, Watchdog

RENEW_SECONDS = 2.0  # between looks for a missing device, where looking is costly


class Connection:
    """The control thread uses it. It closes the patchbay's streams before the system that they are on."""

    def __init__(self, patchbay: Patchbay, watchdog: Watchdog, announce: Callable[[str], None]) -> None:
        self.system: SoundSystem | None = None
        self.needs_server = False
        self.lost_a_stream = False
        self._patchbay, self._watchdog, self._announce = patchbay, watchdog, announce
        self._renew_at = 0.0

    def look(self) -> tuple[SoundSystem, Devices]:
        try:
            if self.system is None:
                with self._watchdog.watching():
                    self.system = connect(self.needs_server)
                self.needs_server = self.system.has_server
            with self._watchdog.watching(QUICK_SECONDS):
                return self.system, self.system.devices()
        except UserError as error:
            if self.system:
                self._announce(str(error))
                self.close()
            raise

    def search(self) -> None:
        """Something is missing. From time to time, let the next `look` start afresh if that may find it."""
        if self.system and time.monotonic() > self._renew_at:
            if self.system.should_renew(self.lost_a_stream or not self._patchbay.has_streams):
                self.close()
            self._renew_at, self.lost_a_stream = time.monotonic() + RENEW_SECONDS, False

    def hurry(self) -> None:
        self._renew_at = 0.0

    def close(self) -> None:
        self._patchbay.close_streams()
        system, self.system = self.system, None
        if system:
            with self._watchdog.watching():
                system.close()
