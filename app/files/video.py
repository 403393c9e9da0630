"""Copies a video's picture, subtitles and other tracks, packet for packet, with their timestamps."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av.stream import Disposition

from voxsieve.app.errors import blaming
from voxsieve.app.files.demuxer import Demuxer
from voxsieve.app.files.spool import Place
from voxsieve.app.files.tags import as_text, is_stale


def track_notes(demuxer: Demuxer, *, is_copied: bool) -> list[str]:
    """What a user would not expect to find missing, or still noisy, in the output."""
    container, sound = demuxer.container, demuxer.sound
    notes = []
    if (count := len(container.streams.audio)) > 1:
        number = container.streams.audio.index(sound) + 1
        fate = "copied as it is" if is_copied else "left out"
        notes.append(f"sound track {number} of {count} is cleaned, and any other is {fate}")
    # Chapters and timecode are tracks too, but the output gets its own.
    data = [s for s in container.streams.data if s.name != "bin_data" and "timecode" not in s.metadata]
    if is_copied and data:
        notes.append(f"{len(data)} data track(s), such as a camera's sensor log, are left out")
    return notes


class Video:
    """All of a source but its main sound, which starts at `sound_start_s`. Close it when done."""

    def __init__(self, source: Place, sound_start_s: Fraction) -> None:
        self._source = source
        with blaming(source):
            self._demuxer = Demuxer(source, sound_only=False)
        self._tracks = [
            stream
            for stream in self._demuxer.container.streams
            if not stream.disposition & Disposition.attached_pic and stream.type not in ("data", "unknown")
        ]
        self.sound_start_s = sound_start_s if len(self._tracks) > 1 else Fraction(0)
        self._copies: dict[int, Any] = {}
        self._waiting: av.Packet | None = None

    def add_tracks(self, output: av.container.OutputContainer, add_sound: Callable[[], Any]) -> Any:
        """In the source's order. Returns what `add_sound` does."""
        self._output = output
        for stream in self._tracks:
            if stream is self._demuxer.sound:
                copy = sound = add_sound()
            else:
                copy = self._copies[stream.index] = self._copy_of(stream)
            copy.disposition = stream.disposition
            copy.metadata.update(
                {as_text(n): as_text(v) for n, v in stream.metadata.items() if not is_stale(n)}
            )
        self._packets = self._read()
        return sound

    def copy_until(self, seconds: float) -> None:
        """Keeping step with the sound spares FFmpeg from holding either in memory."""
        while (packet := self._waiting or next(self._packets, None)) is not None:
            tick = packet.dts if packet.dts is not None else packet.pts
            if tick is not None and tick * packet.time_base > seconds:
                self._waiting = packet
                return
            self._waiting = None
            packet.stream = self._copies[packet.stream.index]
            self._output.mux(packet)

    def close(self) -> None:
        self._demuxer.close()

    def _copy_of(self, stream: Any) -> Any:
        try:
            copy = self._output.add_stream_from_template(stream, opaque=True)
        except ValueError as error:
            kind = f"{stream.codec_context.codec.canonical_name} " if stream.codec_context else ""
            raise ValueError(
                f"cannot hold the input's {kind}{stream.type} track; use the input's own format"
            ) from error
        is_quicktime = self._demuxer.format == "mov" and self._output.format.name in ("mov", "mp4")
        if stream.type == "video" and is_quicktime:
            copy.codec_tag = stream.codec_tag  # Apple's players know HEVC by one of its two tags only
        return copy

    def _read(self) -> Iterator[av.Packet]:
        streams = [stream for stream in self._tracks if stream.index in self._copies]
        with blaming(self._source), suppress(av.InvalidDataError):  # where it was cut off
            if streams:
                yield from (packet for packet in self._demuxer.container.demux(streams) if packet.size)
