"""Turns the state of the wiring into reports. The child's reporting thread runs it."""

from dataclasses import replace

from voxsieve.app.live.devices import NO_ANSWER
from voxsieve.app.live.howl import HOWL
from voxsieve.app.live.meter import ALL_ZERO
from voxsieve.app.live.model import Health, Snapshot, State
from voxsieve.app.live.pipeline import Pipeline
from voxsieve.app.live.player import Player
from voxsieve.app.live.protocol import Report
from voxsieve.app.live.streams import Microphone
from voxsieve.app.live.wiring import Wiring


def report(wiring: Wiring) -> Report:
    orders = wiring.orders  # first, so that nothing below is older than its serial
    health = Health(wiring.state, wiring.problem, virtual_mic=wiring.virtual_mic, dropouts=wiring.dropouts)
    snapshot = Snapshot()
    resume: dict[str, object] = {"route": orders.route, "needs_server": orders.needs_server}
    source, pipeline = wiring.source, wiring.pipeline
    if source and pipeline:
        snapshot = pipeline.drain()
        health = _running(health, source, pipeline)
        resume["position"] = health.position
    if wiring.watchdog.late and orders.route:
        health = replace(health, state=State.WAITING, problem=NO_ANSWER)
    return Report(orders.serial, health, snapshot, resume)


def _running(health: Health, source: Microphone | Player, pipeline: Pipeline) -> Health:
    meter, speakers = pipeline.meter, pipeline.outputs["speakers"]
    hop_seconds = pipeline.hop_samples / pipeline.samplerate
    delay = pipeline.enhancer.latency / pipeline.samplerate + pipeline.backlog * hop_seconds
    if output := speakers or pipeline.outputs["virtual mic"]:
        delay += source.latency + output.latency + output.playout.level * hop_seconds
    muted = bool(speakers and speakers.muted)
    warning = HOWL if muted else ALL_ZERO if isinstance(source, Microphone) and meter.all_zero else ""
    if isinstance(source, Player):
        health = replace(health, position=source.position, duration=source.duration)
    return replace(
        health,
        problem=health.problem or warning,
        source=source.name,
        output=speakers.name if speakers else "",
        muted=muted,
        input_db=meter.input_db,
        output_db=meter.output_db,
        delay_ms=1000 * delay,
        frame_ms=meter.frame_ms,
        load=meter.frame_ms / (1000 * hop_seconds),
        iterations=pipeline.iterations,
    )
