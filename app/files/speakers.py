"""Which loudspeaker each channel is for. In memory, channels are always in WAV's order."""

Speakers = tuple[str, ...]  # FFmpeg's names; empty if the channels are just tracks

# A speaker's place here is its bit in a WAV's channel mask.
WAV_ORDER = (
    *("FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR"),
    *("TC", "TFL", "TFC", "TFR", "TBL", "TBC", "TBR"),
)
# Ogg has one layout for each count of channels, stored in this order.
OGG_ORDERS = {
    1: ("FC",),
    2: ("FL", "FR"),
    3: ("FL", "FC", "FR"),
    4: ("FL", "FR", "BL", "BR"),
    5: ("FL", "FC", "FR", "BL", "BR"),
    6: ("FL", "FC", "FR", "BL", "BR", "LFE"),
    7: ("FL", "FC", "FR", "SL", "SR", "BC", "LFE"),
    8: ("FL", "FC", "FR", "SL", "SR", "BL", "BR", "LFE"),
}


def in_wav_order(names: Speakers) -> Speakers:
    ordered = tuple(name for name in WAV_ORDER if name in names)
    return ordered if len(ordered) == len(names) else ()


def usual(channels: int) -> Speakers:
    """What players assume of a file that does not say."""
    return in_wav_order(OGG_ORDERS.get(channels, ()))


def is_usual(speakers: Speakers) -> bool:
    """Whether Ogg and AAC can say so. The same surround pair is called side by some and back by others."""

    def places(names: Speakers) -> list[str]:
        return sorted(name.replace("S", "B") for name in names)

    return len(speakers) <= 2 or places(speakers) == places(usual(len(speakers)))


def channel_mask(speakers: Speakers) -> int:
    return sum(1 << WAV_ORDER.index(name) for name in speakers)


def ffmpeg_layout(speakers: Speakers, channels: int) -> str:
    return "+".join(speakers) or f"{channels}C"
