"""Opens a PortAudio stream on one of the server's devices.

PortAudio sees the whole server as one ALSA device, whose plugin takes all else from the environment.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from voxsieve.app.errors import UserError
from voxsieve.app.live.devices import Device
from voxsieve.app.live.portaudio import rescanned_sounddevice


def find_bridge() -> int:
    """PortAudio's index for the server."""
    with _environment(dict.fromkeys(("PULSE_SINK", "PULSE_SOURCE", "PIPEWIRE_NODE"))):
        indexes = {info["name"]: info["index"] for info in rescanned_sounddevice().query_devices()}
    for name in ("pulse", "pipewire"):
        if name in indexes:
            return indexes[name]
    raise UserError("PortAudio cannot reach the sound server; run: sudo apt install libasound2-plugins")


@contextmanager
def aiming(device: Device, role: str, stream: str) -> Iterator[None]:
    """A stream opened in here is on this device, and has `stream` for its node's name."""
    properties = {
        "application.name": f"voxsieve {role}",  # by which a mixer's mute and volume are remembered
        "application.process.id": str(os.getpid()),
        "node.name": stream,
        # PipeWire then ends the stream rather than put it on another device.
        **dict.fromkeys(("node.dont-reconnect", "node.dont-fallback", "node.dont-move"), "true"),
    }
    # To PipeWire itself a monitor is no node: it is the output, with this property.
    native = properties | ({"stream.capture.sink": "true"} if device.monitors else {})
    with _environment(
        {
            "PULSE_SINK": str(device.address),
            "PULSE_SOURCE": str(device.address),
            "PULSE_PROP_OVERRIDE": " ".join(f'{key}="{value}"' for key, value in properties.items()),
            "PIPEWIRE_NODE": device.monitors or str(device.address),
            "PIPEWIRE_PROPS": json.dumps(native),
        }
    ):
        yield


@contextmanager
def _environment(variables: dict[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    _set(variables)
    try:
        yield
    finally:
        _set(before)


def _set(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
