"""The microphones and outputs that a route can name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Device:
    name: str  # for people, and for a `Route`; unique among the inputs or the outputs
    samplerate: int
    channels: int
    is_default: bool


@dataclass(frozen=True)
class Devices:
    inputs: list[Device]
    outputs: list[Device]


def list_devices() -> Devices:
    """Look afresh, which may take a second. Raises `UserError` if the sound system does not answer."""
    raise NotImplementedError
