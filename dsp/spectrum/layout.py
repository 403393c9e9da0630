"""The shape of a Mel window, which every dictionary shares."""

FRAMES_PER_SECOND = 100
BANDS = 96  # one FFT bin wide below 1 kHz, so that harmonics stand apart
TOP_HZ = 8000.0
SLOT_FRAMES = (1, 1, 2, 3, 5)  # frames averaged into each slot, newest first: 120 ms in five rows
SLOTS = len(SLOT_FRAMES)
WINDOW_FRAMES = sum(SLOT_FRAMES)
WINDOW_FEATURES = SLOTS * BANDS
BACKGROUND_PARTS = 4  # frequency ranges in which the background's level may move separately
SILENCE = 1e-13  # a frame whose bands sum to less is digital silence
