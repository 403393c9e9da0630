"""Speech enhancement: framing, Mel features, dictionaries and the streaming Enhancer."""

import importlib
from typing import TYPE_CHECKING, Any

from voxsieve.dsp.settings import Settings

if TYPE_CHECKING:
    from voxsieve.dsp.dictionary import Dictionary
    from voxsieve.dsp.enhancer import Enhancer, warm_up
    from voxsieve.dsp.exemplars import Recording
    from voxsieve.dsp.insight import Exemplar, Insight, Kind
    from voxsieve.dsp.offline import enhance, enhance_blocks

__all__ = [
    "Dictionary",
    "Enhancer",
    "Exemplar",
    "Insight",
    "Kind",
    "Recording",
    "Settings",
    "enhance",
    "enhance_blocks",
    "warm_up",
]

_MODULES = {
    "Dictionary": "dictionary",
    "Enhancer": "enhancer",
    "Exemplar": "insight",
    "Insight": "insight",
    "Kind": "insight",
    "Recording": "exemplars",
    "enhance": "offline",
    "enhance_blocks": "offline",
    "warm_up": "enhancer",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading `Settings` does not wait for numba."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
