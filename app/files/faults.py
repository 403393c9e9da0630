"""Puts into one line the faults that are not the user's, and lays no blame on a file."""

from collections.abc import Iterator
from contextlib import contextmanager

from voxsieve.app.errors import UserError

# Libraries that run out of memory say so in exceptions of any type.
MEMORY_SIGNS = (
    "can't start new thread",
    "failed to map segment",
    "bad_alloc",
    "allocate memory",
    "without setting an exception",
)


@contextmanager
def explaining(work: object) -> Iterator[None]:
    """`work` is what was being cleaned."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if isinstance(error, MemoryError) or any(sign in str(error) for sign in MEMORY_SIGNS):
            raise UserError(
                f"not enough memory to clean {work}; close other programs, or lower --jobs"
            ) from error
        fault = f"{type(error).__name__}: {error}"
        raise UserError(f"an internal error, not a fault of {work}; please report it ({fault})") from error
