"""Watches where the server puts one stream of ours. It moves streams without telling them."""

from collections.abc import Callable
from threading import Event, Thread
from typing import Any

import pulsectl

from voxsieve.app.errors import UserError
from voxsieve.app.live.devices import Device
from voxsieve.app.live.pulse.server import asking, connect

VERDICT_SECONDS = 0.2  # a server that takes longer to answer is not believed
CLOSE_SECONDS = 1.0  # between looks at whether to end


class Sentry:
    """Has a thread and a connection of its own. Any thread may call its methods and read `fault`.

    A microphone that is unplugged is replaced by whatever source is left, even the speakers' monitor. The
    news of that comes before the sound does, so asking `vouches` for each block keeps it all from a call.
    """

    def __init__(self, stream: str, device: Device, recording: bool, on_placed: Callable[[str], str] | None):
        """`on_placed(stream)` returns a fault or "". It is called again if ALSA makes the stream anew."""
        self.fault = ""
        self._stream, self._device, self._recording, self._on_placed = stream, device, recording, on_placed
        self._placed: int | None = None
        self._news, self._closing = True, False
        self._settled = Event()
        self._server = connect("voxsieve")
        self._server.event_callback_set(self._take_news)
        with asking(self._server):
            self._server.event_mask_set("source_output" if recording else "sink_input")
        Thread(target=self._watch, name="sentry", daemon=True).start()

    def vouches(self) -> bool:
        """Whether the stream has never left its device. Waits while there is news to look into."""
        return (self._settled.is_set() or self._settled.wait(VERDICT_SECONDS)) and not self.fault

    def close(self) -> None:
        self._closing = True

    def _take_news(self, _: object) -> None:
        self._news = True
        self._settled.clear()
        raise pulsectl.PulseLoopStop

    def _watch(self) -> None:
        try:
            with self._server, asking(self._server):
                while not (self._closing or self.fault):
                    if self._news:
                        self._news = False
                        self.fault = self._look()
                    else:
                        self._settled.set()
                        self._server.event_listen(CLOSE_SECONDS)
        except UserError as error:
            self.fault = str(error)
        self._settled.set()

    def _look(self) -> str:
        server, device = self._server, self._device
        streams, devices = self._streams(), server.source_list() if self._recording else server.sink_list()
        addresses = {each.index: each.name for each in devices}
        for stream in streams:
            address = addresses.get(stream.source if self._recording else stream.sink)
            if stream.proplist.get("node.name") != self._stream or address is None:
                continue
            if device.address not in addresses.values():
                return f'"{device.name}" has stopped working; plug it in again'
            if address != device.address:
                return (
                    f'voxsieve was moved off "{device.name}" and goes back; choose devices in voxsieve itself'
                )
            if self._on_placed and stream.index != self._placed:
                self._placed = stream.index
                return self._place(stream.index, self._on_placed)
        return ""

    def _place(self, index: int, on_placed: Callable[[str], str]) -> str:
        fault = on_placed(self._stream)
        # If ALSA has made the stream anew meanwhile, the news of that brings another turn.
        return fault if fault and any(each.index == index for each in self._streams()) else ""

    def _streams(self) -> list[Any]:
        return self._server.source_output_list() if self._recording else self._server.sink_input_list()
