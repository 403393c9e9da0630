"""Limits the threads of the BLAS, which all of a process shares, while any `solve` runs."""

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_wanted: list[int] = []  # by each call under way
_restorer = contextlib.ExitStack()


@contextlib.contextmanager
def blas_threads(count: int) -> Iterator[None]:
    """Calls may overlap in any order: the lowest count holds, and the last to end restores the original."""
    with _lock:
        _wanted.append(count)
        _apply()
    try:
        yield
    finally:
        with _lock:
            _wanted.remove(count)
            _apply()


def _apply() -> None:
    _restorer.close()
    if _wanted:
        _restorer.enter_context(_libraries().limit(limits=min(_wanted), user_api="blas"))


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
