"""What a listener can adjust. The command line, presets and sliders take their ranges and help from here."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

METHODS = ("dna", "em")


class Control(NamedTuple):
    label: str
    low: float
    high: float
    step: float
    unit: str
    help: str


CONTROLS = {
    "strength_db": Control(
        "Strength", 0, 60, 1, "dB", "the most that noise is turned down; 0 leaves the sound as it is"
    ),
    "speech_sparsity": Control(
        "Speech sparsity", 0, 1, 0.01, "", "higher explains the speech with fewer exemplars"
    ),
    "noise_sparsity": Control(
        "Noise sparsity", 0, 1, 0.01, "", "higher explains the noise with fewer exemplars"
    ),
    "iterations": Control(
        "Iterations", 1, 30, 1, "", "solver steps on each 10 ms frame; more fit closer and cost more CPU"
    ),
    "lookahead_ms": Control(
        "Look-ahead", 0, 50, 10, "ms", "extra delay that buys cleaner live sound; files always use the most"
    ),
}


@dataclass(frozen=True)
class Settings:
    """Sound settings. `CONTROLS` gives each number's range and meaning; `method` is one of `METHODS`."""

    strength_db: float = 26.0
    speech_sparsity: float = 0.25
    noise_sparsity: float = 0.25
    iterations: int = 3
    lookahead_ms: float = 0.0
    method: str = "dna"

    def __post_init__(self) -> None:
        for name, control in CONTROLS.items():
            value = getattr(self, name)
            kind, noun = (Integral, "a whole number") if name == "iterations" else (Real, "a number")
            is_number = isinstance(value, kind) and not isinstance(value, bool)
            if not (is_number and control.low <= getattr(self, name) <= control.high):
                raise ValueError(f"{name} must be {noun} from {control.low} to {control.high}, not {value!r}")
        if self.method not in METHODS:
            raise ValueError(f"method must be {' or '.join(map(repr, METHODS))}, not {self.method!r}")
