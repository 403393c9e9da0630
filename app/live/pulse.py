"""Devices as PulseAudio or PipeWire lists them, and a virtual microphone made of the server's modules."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import pulsectl

from voxsieve.app.errors import UserError
from voxsieve.app.live.devices import Device, Devices, distinct_names
from voxsieve.app.live.portaudio import rescanned_sounddevice

SAMPLERATE = 48_000  # asked of every microphone; the server converts
# PortAudio sees the whole server as one ALSA device, which takes each stream's target from these.
TARGET_VARIABLES = ("PULSE_SINK", "PULSE_SOURCE", "PIPEWIRE_NODE")
PROCESS_ID = "application.process.id"  # the property by which we know our streams
VIRTUAL_MIC = "voxsieve"
FEED = Device("voxsieve feed", SAMPLERATE, 1, address="voxsieve_feed")
# Modules outlive a crash but connections do not, so a connection of this name marks them as in use.
OWNER = "voxsieve virtual microphone"
# In this order, each marked by its first argument. Programs hide a monitor, but not a remapped source.
MODULES = {
    "module-null-sink": [
        f"sink_name={FEED.address}",
        f"rate={FEED.samplerate} channels=1 format=float32le norewinds=1",
        f"sink_properties='device.description=\"{FEED.name}\"'",
    ],
    "module-remap-source": [
        f"source_name={VIRTUAL_MIC}",
        f"master={FEED.address}.monitor source_properties=device.description={VIRTUAL_MIC}",
    ],
}


class NoServer(UserError):
    def __init__(self) -> None:
        super().__init__("the sound server has stopped; start PulseAudio or PipeWire again")


def _connect(name: str) -> pulsectl.Pulse:
    connection = pulsectl.Pulse(name, connect=False)
    try:
        connection.connect()
    except pulsectl.PulseError as error:
        connection.close()
        raise NoServer from error
    return connection


class PulseSystem:
    """One thread uses it. Calls hang while the server is frozen, and raise `NoServer` once it is dead."""

    def __init__(self) -> None:
        self._server = _connect("voxsieve")
        self._owner: pulsectl.Pulse | None = None
        self._bridge: int | None = None
        self._virtual_mic_settled = False
        self._changed = True
        self._usual: dict[str, str] = {}  # the last default input and output that were fit to use
        with self._asking():
            self._server.event_mask_set("sink", "source", "sink_input", "source_output", "server")
        self._server.event_callback_set(lambda _: setattr(self, "_changed", True))

    @contextmanager
    def _asking(self) -> Iterator[None]:
        if not self._server.connected:
            raise NoServer
        try:
            yield
        except pulsectl.PulseError as error:
            if self._server.connected:
                raise UserError(f"the sound server refused a request ({error}); restart it") from error
            raise NoServer from error

    def devices(self) -> Devices:
        with self._asking():
            info = self._server.server_info()  # also lets the server's events in
            if self._changed:
                self._changed = False
                self._survey(info)
        return self._devices

    def _survey(self, info: Any) -> None:
        sources, sinks = self._server.source_list(), self._server.sink_list()
        self._in_use = {
            *_places(sources, [s.source for s in self._server.source_output_list() if _is_ours(s)]),
            *_places(sinks, [s.sink for s in self._server.sink_input_list() if _is_ours(s)]),
        }
        self._has_virtual_mic = any(source.name == VIRTUAL_MIC for source in sources)
        # Leaving our own devices out is what keeps the engine from feeding on itself.
        ours = {VIRTUAL_MIC, FEED.address, f"{FEED.address}.monitor"}
        inputs = _describe([source for source in sources if source.name not in ours])
        outputs = _describe([sink for sink in sinks if sink.name not in ours])
        outputs = self._with_default("output", outputs, outputs, info.default_sink_name)
        # With no microphone, a server makes the speakers' monitor the default. That is nobody's voice.
        playing = [output.address for output in outputs if output.is_default]
        fit = [device for device in inputs if device.monitors not in playing]
        self._devices = Devices(self._with_default("input", inputs, fit, info.default_source_name), outputs)

    def _with_default(self, kind: str, devices: list[Device], fit: list[Device], named: str) -> list[Device]:
        """Mark the server's default or, if that is unfit, the one before it or else any real device."""
        choices = [d for address in (named, self._usual.get(kind)) for d in fit if d.address == address]
        choices += [device for device in fit if not device.monitors]
        if not choices:
            return devices
        self._usual[kind] = str(choices[0].address)
        return [replace(device, is_default=device is choices[0]) for device in devices]

    def should_renew(self, little_to_lose: bool) -> bool:
        return False

    def aim(self, device: Device) -> dict[str, Any]:
        """The arguments that make the next stream open on this device."""
        if self._bridge is None:
            self._bridge = _find_bridge()
        os.environ.update(dict.fromkeys(TARGET_VARIABLES, str(device.address)))
        os.environ["PIPEWIRE_PROPS"] = f"{{ {PROCESS_ID} = {os.getpid()} }}"  # libpulse adds it by itself
        self._changed = True
        return {"device": self._bridge}

    def still_on(self, device: Device) -> bool:
        """Whether a stream of ours may be on this device. The server moves streams without telling them."""
        return device.address in self._in_use or None in self._in_use or not self._in_use

    def provide_virtual_mic(self) -> tuple[Device, str]:
        """The output that feeds the virtual microphone, and that microphone's name."""
        if self._owner and self._has_virtual_mic:
            return FEED, VIRTUAL_MIC
        with self._asking():
            if not self._owner:
                if self._is_owned():
                    raise UserError("another voxsieve has the virtual microphone; stop that one first")
                self._owner = _connect(OWNER)
            # What a crash left is taken over, so that a program that listens to it keeps its microphone.
            loaded = self._loaded()
            for module, arguments in MODULES.items():
                if module not in loaded:
                    self._server.module_load(module, arguments)
        self._has_virtual_mic = True
        return FEED, VIRTUAL_MIC

    def withdraw_virtual_mic(self) -> None:
        """Remove ours, or one that a crash left."""
        if self._virtual_mic_settled and not self._owner:
            return
        with self._asking():
            if self._owner or not self._is_owned():
                loaded = self._loaded()
                for module in reversed(MODULES):
                    if module in loaded:
                        self._server.module_unload(loaded[module])
        self._virtual_mic_settled = True
        if self._owner:
            self._owner.close()
            self._owner = None

    def _is_owned(self) -> bool:
        return any(client.proplist.get("application.name") == OWNER for client in self._server.client_list())

    def _loaded(self) -> dict[str, int]:
        return {
            module.name: module.index
            for module in self._server.module_list()
            if module.name in MODULES and MODULES[module.name][0] in (module.argument or "").split()
        }

    def close(self) -> None:
        with suppress(UserError):
            self.withdraw_virtual_mic()
        for connection in filter(None, (self._owner, self._server)):
            connection.close()


def _find_bridge() -> int:
    """PortAudio's index for the server."""
    for variable in TARGET_VARIABLES:
        os.environ.pop(variable, None)
    indexes = {info["name"]: info["index"] for info in rescanned_sounddevice().query_devices()}
    for name in ("pulse", "pipewire"):
        if name in indexes:
            return indexes[name]
    raise UserError("PortAudio cannot reach the sound server; run: sudo apt install libasound2-plugins")


def _is_ours(stream: Any) -> bool:
    return stream.proplist.get(PROCESS_ID) == str(os.getpid())


def _places(devices: list[Any], indexes: list[int]) -> list[str | None]:
    """The address of each device; None for a stream that the server has yet to place."""
    addresses = {device.index: device.name for device in devices}
    return [addresses.get(index) for index in indexes]


def _describe(found: list[Any]) -> list[Device]:
    return [
        Device(
            name,
            SAMPLERATE,
            info.channel_count,
            address=info.name,
            port=info.port_active.name if info.port_active else "",
            monitors=getattr(info, "monitor_of_sink_name", None) or "",
        )
        for name, info in zip(distinct_names([info.description for info in found]), found, strict=True)
    ]
