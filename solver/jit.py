"""How kernels are compiled and cached."""

import contextlib
import functools
import importlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
from numba.core import event

OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile to vectorised code that releases the GIL. Its inputs must be finite: this is fast math."""
    # numba's cache misses edits to callees and constants in other files, so the last edit goes into the name.
    name = function.__qualname__
    package = importlib.import_module(".".join(function.__module__.split(".")[:2]))
    folders = Path(__file__).parent, *map(Path, getattr(package, "__path__", ()))
    function.__qualname__ += f"_{max(map(_last_edit, folders))}"
    compiled = numba.njit(nogil=True, **OPTIONS)(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder is writable: compile on every run
        compiled.enable_caching()
        module = Path(function.__code__.co_filename).stem
        for path in Path(compiled.stats.cache_path).glob(f"{module}.{name}_[0-9]*.nb[ci]"):
            if function.__qualname__ not in path.name:
                path.unlink()
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """A kernel that only other kernels call. It is cached as part of them, and compiles faster.

    It must not allocate or return an array, as reference counting is left out of it.
    """
    return cast(Function, numba.extending.register_jitable(**OPTIONS, _nrt=False)(function))


@contextlib.contextmanager
def announcing_compilation(announce: Callable[[], None] | None) -> Iterator[None]:
    """Call `announce` once, just before the first kernel that is not in the cache is compiled."""
    waiting = [announce] if announce else []

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            if waiting:
                waiting.pop()()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@functools.cache
def _last_edit(folder: Path) -> int:
    return max((int(path.stat().st_mtime) for path in folder.rglob("*.py")), default=0)
