"""A speech denoiser that learns your voice and your noise. This folder installs as `voxsieve` itself."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voxsieve.app.errors import UserError
    from voxsieve.app.files.enhance import enhance_file
    from voxsieve.dsp import Dictionary, Enhancer, Settings, enhance

__all__ = ["Dictionary", "Enhancer", "Settings", "UserError", "__version__", "enhance", "enhance_file"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command starts without waiting for numba."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"enhance_file": "app.files.enhance", "UserError": "app.errors"}.get(name, "dsp")
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
