"""The shape of a Mel window, which every dictionary shares."""

BANDS = 96  # one FFT bin wide below 1 kHz, so that harmonics stand apart
TOP_HZ = 8000.0
SLOT_FRAMES = (1, 1, 2, 3, 5)  # frames averaged into each slot, newest first: 120 ms in five rows
SLOTS = len(SLOT_FRAMES)
WINDOW_FRAMES = sum(SLOT_FRAMES)
OUTPUT_FRAMES = 6  # the newest frames that an atom can rebuild; all but one can be look-ahead
BACKGROUND_PARTS = 4  # frequency ranges in which the background's level may move separately
MASK_TERMS = 24
MASK_STAGES = 2  # a frame is judged when it is new and, with look-ahead, again later
