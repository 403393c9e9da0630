"""Loading numba is most of a short job's time. This spares the parts of it that voxsieve has no use for."""

import gc
import os
import signal
import sys

from voxsieve.app.errors import report_interruption
from voxsieve.app.options import announce_compiling

BLAS_FOR_KERNELS = "scipy.linalg.cython_blas"


def load_kernels() -> None:
    """Call before any heavy import, and before making any file: Ctrl-C in here exits without unwinding."""
    if "numpy" in sys.modules:  # inside another program, whose process is not ours to tune
        _warm_up()
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to files and pieces, as --jobs says
    # numba imports all of scipy.linalg to see whether kernels may call BLAS, and none does.
    sys.modules[BLAS_FOR_KERNELS] = None  # type: ignore[assignment]
    # LLVM calls back into Python, and a KeyboardInterrupt raised there would be dropped.
    endings = [n for n in signal.valid_signals() if signal.getsignal(n) is signal.default_int_handler]
    for number in endings:
        signal.signal(number, lambda *_: os._exit(report_interruption()))
    gc.disable()
    try:
        _warm_up()
    finally:
        for number in endings:
            signal.signal(number, signal.default_int_handler)
        del sys.modules[BLAS_FOR_KERNELS]
        gc.freeze()  # these objects live as long as the process, so never search them, even at exit
        gc.enable()


def _warm_up() -> None:
    from voxsieve.dsp import warm_up

    def on_compile() -> None:
        gc.enable()  # unlike loading, compiling makes much garbage
        announce_compiling()

    warm_up(on_compile)
