"""How the balance of the fit changes once a user has taught it something."""

from typing import NamedTuple

# What a dictionary has been taught, as a sum: a voice or none; and a noise, another talker or neither.
VOICE, NOISE, TALKER = 1, 2, 4


class Balance(NamedTuple):
    """Factors on the prices of the atoms of each `Kind`, and how far the gain leans to plain Wiener.

    Stock atoms cost about 1.2 and taught ones 1, before these factors. A side that is taught alone must pay
    more, or its closer-fitting atoms would take the other side's sound too. With both sides taught, S / N
    deserves more trust than the gain rule, which is fitted to stock atoms, gives it.
    """

    stock_speech: float = 1
    my_voice: float = 1
    stock_noise: float = 1
    my_noise: float = 1
    adaptive_noise: float = 1
    wiener: float = 0
    wiener_when_matched: float = 0  # while the taught noise is being heard


# Chosen by the scores with samples that match, and with samples that do not.
BALANCES = {
    0: Balance(),
    VOICE: Balance(stock_speech=1.15, my_voice=1.1),
    NOISE: Balance(stock_speech=0.95, my_noise=1.1),
    TALKER: Balance(stock_speech=0.95, my_noise=1.14, wiener_when_matched=0.3),
    VOICE + NOISE: Balance(1.08, 1, 1.35, 0.965, 1.03, wiener=0.4, wiener_when_matched=0.55),
    VOICE + TALKER: Balance(1.6, 1, 1.3, 1, 1.5, wiener=0.1, wiener_when_matched=0.7),
}
