"""Speech enhancement: framing, Mel features, dictionaries and the streaming Enhancer."""

import importlib
from typing import TYPE_CHECKING, Any

from voxsieve.dsp.settings import Settings

if TYPE_CHECKING:
    from voxsieve.dsp.dictionary.dictionary import Dictionary
    from voxsieve.dsp.dictionary.exemplars import Recording
    from voxsieve.dsp.enhancer import Enhancer, warm_up
    from voxsieve.dsp.fit.insight import Exemplar, Insight
    from voxsieve.dsp.kinds import Kind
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
    "Dictionary": "dictionary.dictionary",
    "Enhancer": "enhancer",
    "Exemplar": "fit.insight",
    "Insight": "fit.insight",
    "Kind": "kinds",
    "Recording": "dictionary.exemplars",
    "enhance": "offline",
    "enhance_blocks": "offline",
    "warm_up": "enhancer",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading `Settings` does not wait for numba."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
