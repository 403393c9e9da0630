"""Keeps the devices connected as the route asks, whatever comes and goes. It lives in the child process."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxsieve.app.errors import UserError, blaming
from voxsieve.app.live.devices import Device, Devices, find_device
from voxsieve.app.live.model import Route, State
from voxsieve.app.live.pipeline import Pipeline
from voxsieve.app.live.player import Player
from voxsieve.app.live.portaudio import PortAudioSystem
from voxsieve.app.live.protocol import Orders
from voxsieve.app.live.streams import Microphone, Output, Stream
from voxsieve.app.live.system import connect
from voxsieve.app.live.watchdog import QUICK_SECONDS, Watchdog
from voxsieve.dsp import Dictionary

if TYPE_CHECKING:
    from voxsieve.app.live.pulse import PulseSystem

RENEW_SECONDS = 2.0  # between looks for a missing device, where looking is costly


class Wiring:
    """The control thread calls the methods. The reporting thread only reads the public attributes."""

    def __init__(self) -> None:
        self.orders = Orders()
        self.state, self.problem = State.STARTING, ""
        self.source: Microphone | Player | None = None
        self.pipeline: Pipeline | None = None
        self.virtual_mic = ""
        self.watchdog = Watchdog()
        self._system: PulseSystem | PortAudioSystem | None = None
        self._devices = Devices([], [])
        self._problems: list[str] = []
        self._past_dropouts = 0
        self._renew_at = 0.0
        self._lost_a_stream = False

    @property
    def dropouts(self) -> int:
        past, pipeline = self._past_dropouts, self.pipeline
        parts = [self.source, pipeline, *pipeline.outputs.values()] if pipeline else []
        return past + sum(part.dropouts for part in parts if part)

    def obey(self, changes: dict[str, Any]) -> None:
        if "route" in changes:
            self.state, self.problem = State.STARTING, ""
            self._renew_at = 0.0
            if self.pipeline and (speakers := self.pipeline.outputs["speakers"]) and speakers.muted:
                self._close_output("speakers")
            route = changes["route"]
            if isinstance(self.source, Player) and not (route and route.source == self.source.path):
                self._close_source()
        self.orders = replace(self.orders, **changes)
        if "position" in changes and isinstance(self.source, Player):
            self.source.seek(self.orders.position)
        self._steer()
        if "dictionary" in changes and self.pipeline:
            dictionary = self.orders.dictionary
            try:
                self.pipeline.enhancer.dictionary = Dictionary.default() if dictionary is None else dictionary
            except ValueError:  # it has other Mel bands, and needs a pipeline of its own
                if isinstance(self.source, Player):
                    self.orders = replace(self.orders, position=self.source.position)
                self._close_source()

    def _steer(self) -> None:
        orders = self.orders
        if self.pipeline:
            self.pipeline.settings, self.pipeline.listen = orders.settings, orders.listen
            self.pipeline.preview = orders.preview if isinstance(self.source, Player) else None
        if isinstance(self.source, Player):
            self.source.paused, self.source.span = orders.paused, orders.span

    def tend(self) -> None:
        """Close what is dead or no longer wanted, and open what is missing."""
        route = self.orders.route
        if route is None:
            self.close()
            self.state, self.problem = State.STOPPED, ""
        elif self.state is not State.FAILED:
            self._tend(route)

    def _tend(self, route: Route) -> None:
        self._problems = []
        if isinstance(route.source, Path):
            try:
                self._tend_file(route.source)
            except UserError as error:
                self.close()
                self.problem, self.state = str(error), State.FAILED
                return
        if self._system or isinstance(route.source, str) or route.output is not None or route.virtual_mic:
            with self._noting():
                self._tend_devices(route)
        # A file is worth watching even with no sound card to hear it on.
        undemanding = isinstance(route.source, Path) and not (route.output or route.virtual_mic)
        self.problem = self._problems[0] if self._problems else ""
        self.state = State.WAITING if self._problems and not undemanding else State.RUNNING

    @contextmanager
    def _noting(self) -> Iterator[None]:
        """One part's fault must not stop the others: a call goes on when the headphones are pulled out."""
        try:
            yield
        except UserError as error:
            self._problems.append(str(error))

    def _tend_devices(self, route: Route) -> None:
        system = self._look()
        feed = speakers = microphone = None
        if route.virtual_mic:
            with self._noting(), self.watchdog.watching():
                feed, self.virtual_mic = system.provide_virtual_mic()
        if isinstance(route.source, str):
            with self._noting():
                microphone = self._find_microphone(route.source)
            with self._noting():
                self._tend_microphone(system, microphone)
        if route.output is not None:
            with self._noting():
                speakers = self._find_speakers(route.output, microphone)
        for role, device in [("virtual mic", feed), ("speakers", speakers)]:
            with self._noting():
                self._tend_output(system, role, device)
        if feed is None:
            self.virtual_mic = ""
        if not route.virtual_mic:
            with self.watchdog.watching():
                system.withdraw_virtual_mic()
        # From now on the whole name counts, so that a part of it cannot come to mean another device.
        if route.source and microphone:
            route = replace(route, source=microphone.name)
        if route.output and speakers:
            route = replace(route, output=speakers.name)
        self.orders = replace(self.orders, route=route)

    def _look(self) -> PulseSystem | PortAudioSystem:
        """The sound system, with `_devices` brought up to date."""
        if self._system and self.problem and time.monotonic() > self._renew_at:
            if self._system.should_renew(self._lost_a_stream or not self._streams()):
                self._close_system()
            self._renew_at, self._lost_a_stream = time.monotonic() + RENEW_SECONDS, False
        try:
            if self._system is None:
                with self.watchdog.watching():
                    self._system = connect(self.orders.needs_server)
                self.orders = replace(self.orders, needs_server=not isinstance(self._system, PortAudioSystem))
            with self.watchdog.watching(QUICK_SECONDS):
                self._devices = self._system.devices()
        except UserError as error:
            if self._system:
                self._announce(str(error))
                self._close_system()
            raise
        return self._system

    def _find_microphone(self, name: str) -> Device:
        device = find_device(self._devices.inputs, name, "microphone")
        if device.name == self.virtual_mic:
            raise UserError(f'"{device.name}" is the virtual microphone itself; choose a real one')
        return device

    def _find_speakers(self, name: str, microphone: Device | None) -> Device:
        device = find_device(self._devices.outputs, name, "output")
        if microphone and microphone.monitors == device.address:
            raise UserError(f'"{microphone.name}" would hear its own output; choose another output')
        return device

    def _tend_file(self, path: Path) -> None:
        if isinstance(self.source, Player):
            if self.source.error:
                raise self.source.error
            return
        self._close_source()
        self.source = player = Player(path)
        with blaming(path):
            self.pipeline = self._new_pipeline(player.samplerate)
        player.seek(self.orders.position)
        self._steer()
        player.start(self.pipeline.hop_samples, self.pipeline.feed, self.pipeline.gap)

    def _tend_microphone(self, system: PulseSystem | PortAudioSystem, device: Device | None) -> None:
        if isinstance(self.source, Microphone) and not self._serves(system, self.source, device):
            self._close_source()
        if device and not self.source:
            with blaming(device.name):
                self.pipeline = pipeline = self._new_pipeline(device.samplerate)
            self._steer()
            try:
                with self.watchdog.watching():
                    self.source = Microphone(device, system.aim(device), pipeline.hop_samples, pipeline.feed)
            except UserError:
                self._close_source()
                raise

    def _new_pipeline(self, samplerate: int) -> Pipeline:
        return Pipeline(samplerate, self.orders.dictionary, self.orders.settings, self.orders.detail)

    def _tend_output(self, system: PulseSystem | PortAudioSystem, role: str, device: Device | None) -> None:
        if not (pipeline := self.pipeline):
            return
        if (output := pipeline.outputs[role]) and not self._serves(system, output, device):
            self._close_output(role)
        if device and not pipeline.outputs[role]:
            guarded = role == "speakers" and isinstance(self.source, Microphone)
            with self.watchdog.watching():
                pipeline.outputs[role] = Output(
                    device, system.aim(device), pipeline.samplerate, pipeline.hop_samples, guarded=guarded
                )

    def _serves(self, system: PulseSystem | PortAudioSystem, stream: Stream, device: Device | None) -> bool:
        if not stream.check_alive():
            self._lost_a_stream = True
            fault = f'"{stream.name}" has stopped working; plug it in again'
        elif stream.device != device:
            return False
        elif not system.still_on(stream.device):
            fault = f'voxsieve was moved off "{stream.name}" and goes back; choose devices in voxsieve itself'
        else:
            return True
        self._past_dropouts += 1
        self._problems.append(fault)
        self._announce(self._problems[0])
        return False

    def _announce(self, problem: str) -> None:
        """Say it now, as the closing of a broken stream may hang."""
        self.problem, self.state = problem, State.WAITING

    def _streams(self) -> list[Stream]:
        parts = [self.source, *self.pipeline.outputs.values()] if self.pipeline else []
        return [part for part in parts if isinstance(part, Stream)]

    def _close_output(self, role: str) -> None:
        if self.pipeline and (output := self.pipeline.outputs[role]):
            self.pipeline.outputs[role] = None
            self._past_dropouts += output.dropouts
            with self.watchdog.watching():
                output.close()

    def _close_outputs(self) -> None:
        for role in self.pipeline.outputs if self.pipeline else ():
            self._close_output(role)

    def _close_source(self) -> None:
        self._close_outputs()
        source, pipeline = self.source, self.pipeline
        self.source = self.pipeline = None
        for part in filter(None, (source, pipeline)):
            self._past_dropouts += part.dropouts
            with self.watchdog.watching():
                part.close()

    def _close_system(self) -> None:
        self._close_outputs()
        if isinstance(self.source, Microphone):
            self._close_source()
        system, self._system, self.virtual_mic = self._system, None, ""
        if system:
            with self.watchdog.watching():
                system.close()

    def close(self) -> None:
        self._close_source()
        self._close_system()
