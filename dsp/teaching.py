"""How the balance of the fit changes once a user has taught it something."""

from typing import NamedTuple

# What a dictionary has been taught, as a sum: a voice or none; and a noise, another talker or neither.
VOICE, NOISE, TALKER = 1, 2, 4


class Balance(NamedTuple):
    """Factors on the prices of the atoms of each `Kind`, and how far the gain leans to plain Wiener.

    Taught atoms are priced at about 1 and stock ones higher, so what was taught is preferred. The gain
    rule is fitted to stock atoms and distrusts S / N more than taught ones deserve.
    """

    stock_speech: float = 1
    my_voice: float = 1
    stock_noise: float = 1
    my_noise: float = 1
    adaptive_noise: float = 1
    wiener: float = 0
    wiener_when_matched: float = 0  # while the taught noise is being heard


BALANCES = {
    0: Balance(),
    VOICE: Balance(1.3, 1.08, 1, 1, 1, 0, 0),
    NOISE: Balance(1, 1, 1, 1.03, 1, 0, 0.4),
    VOICE + NOISE: Balance(1.6, 1.02, 1.1, 0.99, 1, 0.2, 0.7),
    TALKER: Balance(1, 1, 1, 1.15, 1, 0, 0.3),
    VOICE + TALKER: Balance(1.9, 1, 1.7, 1, 2.5, 0.5, 0.7),
}
