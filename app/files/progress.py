"""The progress bar of the commands that work through files."""

import sys
from time import monotonic
from typing import Any

DELAY_SECONDS = 0.5  # a short job is over before a bar could be read, and importing one takes time
LAYOUT = "{percentage:3.0f}%|{bar}| {desc}, {remaining} left"


class ProgressBar:
    """Drawn on a terminal only. One thread calls all of it."""

    def __init__(self) -> None:
        self._start = monotonic()
        self._tqdm: Any = None

    def show(self, share: float, label: str) -> None:
        if self._tqdm is None and sys.stderr.isatty() and monotonic() - self._start > DELAY_SECONDS:
            from tqdm import tqdm

            self._tqdm = tqdm(
                desc=label, total=1, initial=share, bar_format=LAYOUT, leave=False, miniters=0, smoothing=0
            )
        if self._tqdm is not None:
            self._tqdm.set_description_str(label, refresh=False)
            self._tqdm.update(min(share, 1) - self._tqdm.n)

    def clear(self) -> None:
        """Make room for a line of text. The next `show` draws the bar again."""
        if self._tqdm is not None:
            self._tqdm.clear()

    def close(self) -> None:
        if self._tqdm is not None:
            self._tqdm.close()
