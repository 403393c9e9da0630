"""The values that cleaning a file takes, as users write them. Each fault is a ValueError."""

import math
import re
from collections.abc import Iterable

from voxsieve.app.files.formats import Encoding

Stretch = tuple[float, float]  # start and end, in seconds

LOUDNESS_LUFS = (-50, -5)
BITRATE_KBPS = (6, 1536)
RAW_SUBTYPES = {"s16le": "PCM_16", "f32le": "FLOAT"}
_NUMBER = r"[0-9]*\.?[0-9]+"
_TIME = rf"{_NUMBER}|[0-9]+(?::[0-5][0-9]){{1,2}}(?:\.[0-9]+)?"


def parse_stretch(text: str) -> Stretch:
    """`1:30-1:42`, `90-102`, or in seconds `90:102`. Either end may be left out."""
    pattern = rf"({_TIME})?\s*[-\N{{EN DASH}}]\s*({_TIME})?|({_NUMBER})?:({_NUMBER})?"
    if found := re.fullmatch(pattern, text.strip()):
        start, end = found[1] or found[3], found[2] or found[4]
        start_s, end_s = _seconds(start) if start else 0.0, _seconds(end) if end else math.inf
        if start_s < end_s:
            return start_s, end_s
    raise ValueError(f"must be START-END, such as 1:30-1:42 or 0-2.5, with START first, not {text}")


def _seconds(time: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":"))))


def parse_loudness(text: str) -> float:
    return _number(text.replace("\N{MINUS SIGN}", "-").lower().removesuffix("lufs"), *LOUDNESS_LUFS, "LUFS")


def parse_bitrate(text: str) -> float:
    """In kbps. FFmpeg's users write 128k."""
    return _number(text.lower().removesuffix("bps").removesuffix("k"), *BITRATE_KBPS, "kbps")


def _number(text: str, low: float, high: float, unit: str) -> float:
    if re.fullmatch(rf"-?{_NUMBER} ?", text) and low <= float(text) <= high:
        return float(text)
    raise ValueError(f"must be from {low} to {high} {unit}, not {text}")


def parse_jobs(text: str) -> int:
    if not (text.isdecimal() and int(text) >= 1):
        raise ValueError(f"must be a whole number from 1 up, not {text}")
    return int(text)


def parse_raw(text: str) -> Encoding:
    """The Enhancer checks the rate and the count."""
    if found := re.fullmatch(rf"({'|'.join(RAW_SUBTYPES)}):([0-9]{{1,9}}):([1-9][0-9]{{0,3}})", text.lower()):
        return Encoding(int(found[2]), int(found[3]), "RAW", RAW_SUBTYPES[found[1]])
    raise ValueError(f"must be s16le or f32le, the rate and the channels, such as s16le:16000:1, not {text}")


def check_values(
    stretches: Iterable[Stretch], loudness_lufs: float | None, bitrate_kbps: float | None
) -> None:
    """The same limits for a caller in Python."""
    for stretch in stretches:
        if not (isinstance(stretch, tuple | list) and len(stretch) == 2 and 0 <= stretch[0] < stretch[1]):
            raise ValueError(f"a stretch must be (start, end) in seconds, in a list, not {stretch!r}")
    for name, value, (low, high) in [
        ("loudness_lufs", loudness_lufs, LOUDNESS_LUFS),
        ("bitrate_kbps", bitrate_kbps, BITRATE_KBPS),
    ]:
        if value is not None and not low <= value <= high:
            raise ValueError(f"{name} must be from {low} to {high}, not {value}")


def clock(seconds: float) -> str:
    """Such as 1:30.0."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    hours = f"{minutes // 60}:" if minutes >= 60 else ""
    return f"{hours}{minutes % 60:0{2 if hours else 1}}:{tenths / 10:04.1f}"
