"""Which format a file is written in: the extension picks the container, and the source picks the rest."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Encoding:
    """How audio is stored. `format` and `subtype` are soundfile's names."""

    samplerate: int
    channels: int
    format: str
    subtype: str
    tags: dict[str, str] = field(default_factory=dict)
