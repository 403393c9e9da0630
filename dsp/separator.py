"""Mel windows in, band gains out: the fit of every frame, and all that it remembers."""

from typing import NamedTuple

import numpy as np

from voxsieve.dsp.atoms import (
    ADAPTIVE_ATOMS,
    ADAPTIVE_LABELS,
    FEATURES,
    RECENT_NOISES,
    WINDOW_FEATURES,
    Atoms,
    atoms_for,
    write_background,
    write_exemplar,
)
from voxsieve.dsp.background import Background, empty_background, track_floor, track_levels
from voxsieve.dsp.dictionary import Dictionary
from voxsieve.dsp.insight import Exemplar, Insight, Kind
from voxsieve.dsp.layout import BACKGROUND_PARTS, BANDS, OUTPUT_FRAMES, SLOTS, WINDOW_FRAMES
from voxsieve.dsp.limits import Floats
from voxsieve.dsp.mask import TINY, Mask, empty_mask, revise
from voxsieve.dsp.mel import push
from voxsieve.dsp.settings import Settings
from voxsieve.solver.jit import kernel
from voxsieve.solver.stream import Scanner, follow, scanner_for, sketch
from voxsieve.solver.update import Fit, cost, empty_fit

SILENCE = 1e-13  # a frame whose bands sum to less is digital silence, and teaches nothing
NOISE_KINDS = int(Kind.STOCK_NOISE)  # and up
RECENT_EVERY_FRAMES = 8
RECENT_SPEECH_SHARE = 0.25  # a window with less speech than this becomes a noise atom
SPARSITY_PENALTY = 0.5  # lambda over sum(w) for an idle atom, at full sparsity
SPARSITY_KNEE = 0.03  # an atom with this share of its kind pays half of that


class Memory(NamedTuple):
    v: Floats
    c: Floats
    total: Floats  # what v was divided by
    speech_shares: Floats  # of the window's frames
    recent: np.ndarray  # noise atoms cut so far; frames since the last


class Separator:
    """One thread at a time."""

    def __init__(self, dictionary: Dictionary, bands: int) -> None:
        self.dictionary = dictionary
        self.atoms = atoms_for(dictionary, bands)
        self.scanner = scanner_for(self.atoms.W)
        self.reset()

    def reset(self) -> None:
        W = self.atoms.W
        W[-ADAPTIVE_ATOMS:] = self.atoms.outputs[-ADAPTIVE_ATOMS:] = self.scanner.turn[0] = 0
        sketch(W, self.scanner, len(W) - ADAPTIVE_ATOMS, len(W))
        self.fit, self.background, self.mask = empty_fit(W), empty_background(), empty_mask()
        v, c, total, shares = (np.zeros(size, np.float32) for size in (FEATURES, len(W), 1, WINDOW_FRAMES))
        self.memory = Memory(v, c, total, shares, np.zeros(2, np.int64))

    def carry_on_from(self, other: "Separator") -> None:
        """Keep what `other` has learnt of the background, and its gains."""
        self.background, self.mask = other.background, other.mask

    def gains(self, windows: Floats, settings: Settings, lookahead_frames: int) -> Floats:
        """(hops, slots, bands) in; (hops, bands) out, `lookahead_frames` late."""
        gains = np.empty((len(windows), BANDS), np.float32)
        _separate(
            windows.reshape(len(windows), WINDOW_FEATURES),
            self.atoms,
            self.fit,
            self.scanner,
            self.background,
            self.mask,
            self.memory,
            SPARSITY_PENALTY * settings.speech_sparsity**3,
            SPARSITY_PENALTY * settings.noise_sparsity**3,
            int(settings.iterations),
            settings.method == "dna",
            lookahead_frames,
            10 ** (-settings.strength_db / 20),
            gains,
        )
        return gains

    @property
    def activations(self) -> Floats:
        """How much of the weighted window each atom explains, at the input's level."""
        active = self.fit.atoms[: self.fit.size[0]]
        dense = np.zeros(len(self.atoms.W), np.float32)
        dense[active] = self.fit.h[: len(active)] * self.scanner.sums[active] * self.memory.total
        return dense

    def insight(self, strongest: int, iterations: int) -> Insight:
        weights = self.atoms.weights[:WINDOW_FEATURES]
        unweigh = np.divide(self.memory.total, weights, out=np.zeros_like(weights), where=weights > 0)

        def picture(features: Floats) -> Floats:
            return (features[:WINDOW_FEATURES] * unweigh).reshape(SLOTS, BANDS)[::-1]

        active = self.fit.atoms[: self.fit.size[0]]
        parts = self.fit.h[: len(active), None] * self.atoms.W[active]
        shares = parts[:, :WINDOW_FEATURES].sum(axis=1)
        shares /= shares.sum() + TINY
        kinds = self.atoms.kinds[active]
        return Insight(
            cost=cost(self.memory.v, self.fit.z) if self.memory.total[0] else 0.0,
            iterations=iterations,
            window=picture(self.memory.v),
            speech=picture(parts[kinds < NOISE_KINDS].sum(axis=0)),
            noise=picture(parts[kinds >= NOISE_KINDS].sum(axis=0)),
            band_hz=self.dictionary.band_hz,
            strongest=[
                Exemplar(self._label(int(active[k])), Kind(kinds[k]), float(shares[k]), picture(parts[k]))
                for k in np.argsort(-shares)[: strongest if self.memory.total[0] else 0]
            ],
        )

    def _label(self, atom: int) -> str:
        stored = len(self.dictionary)
        return (
            ADAPTIVE_LABELS[atom - stored]
            if atom >= stored
            else self.dictionary.names[self.dictionary.sources[atom]]
        )


@kernel
def _separate(
    windows: Floats,
    atoms: Atoms,
    fit: Fit,
    scanner: Scanner,
    background: Background,
    mask: Mask,
    memory: Memory,
    speech_penalty: float,
    noise_penalty: float,
    iterations: int,
    newton: bool,
    lookahead_frames: int,
    least_gain: float,
    gains: Floats,
) -> None:
    W, v = atoms.W, memory.v
    first_adaptive = len(W) - ADAPTIVE_ATOMS
    for hop in range(len(windows)):
        window, mel = windows[hop], mask.mels[0]
        push(mask.mels, window)
        loudness = np.float32(0)
        for band in range(BANDS):
            loudness += mel[band]

        ages = lookahead_frames + 1 if loudness > SILENCE else 0
        if ages:
            track_floor(background, mel)
            write_background(atoms, background, v)
            sketch(W, scanner, first_adaptive, first_adaptive + BACKGROUND_PARTS)
            _pose(window, atoms, fit, scanner.sums, memory, speech_penalty, noise_penalty)
            follow(W, memory.c, v, fit, scanner, iterations, newton)
            _split(atoms, fit, memory.total[0], mask.parts, ages)
        else:
            background.frames[1] = memory.total[0] = 0
        revise(mask, background, atoms.mask_weights, atoms.weights, ages)
        if ages:
            track_levels(background, mel, mask.gains[0])
            if _is_fresh_noise(atoms.weights, mask, memory):
                r = first_adaptive + BACKGROUND_PARTS + memory.recent[0] % RECENT_NOISES
                write_exemplar(atoms, r, window, mask.mels)
                sketch(W, scanner, r, r + 1)
                memory.recent[0], memory.recent[1] = memory.recent[0] + 1, 0

        for band in range(BANDS):
            gains[hop, band] = least_gain + (1 - least_gain) * mask.gains[lookahead_frames, band]


@kernel
def _pose(
    window: Floats,
    atoms: Atoms,
    fit: Fit,
    sums: Floats,
    memory: Memory,
    speech_penalty: float,
    noise_penalty: float,
) -> None:
    """Set this frame's v and c. The sparsity penalty spares the atoms that led their kind in the last frame."""
    v, c, kinds = memory.v, memory.c, atoms.kinds
    total = np.float32(0)
    for n in range(WINDOW_FEATURES):
        v[n] = atoms.weights[n] * window[n]
    for n in range(FEATURES):
        total += v[n]
    for n in range(FEATURES):
        v[n] /= total
    memory.total[0] = total

    penalties = np.float32(speech_penalty), np.float32(noise_penalty)
    for r in range(len(c)):
        c[r] = (sums[r] + np.float32(1e-12)) * (
            atoms.prices[r] + (penalties[1] if kinds[r] >= NOISE_KINDS else penalties[0])
        )
    speech = noise = 1e-9
    for k in range(fit.size[0]):
        r = fit.atoms[k]
        if kinds[r] >= NOISE_KINDS:
            noise += sums[r] * fit.h[k]
        else:
            speech += sums[r] * fit.h[k]
    for k in range(fit.size[0]):
        r = fit.atoms[k]
        is_noise = kinds[r] >= NOISE_KINDS
        share = sums[r] * fit.h[k] / (noise if is_noise else speech)
        c[r] -= sums[r] * penalties[int(is_noise)] * share / (share + SPARSITY_KNEE)

    if fit.size[0] == 0:
        fit.size[0] = BACKGROUND_PARTS
        for part in range(BACKGROUND_PARTS):
            fit.atoms[part], fit.h[part] = len(c) - ADAPTIVE_ATOMS + part, 1


@kernel
def _split(atoms: Atoms, fit: Fit, total: float, parts: Floats, ages: int) -> None:
    """Add the active atoms' outputs into S and N."""
    flat, count = parts.reshape(2, OUTPUT_FRAMES * BANDS), ages * BANDS
    for n in range(count):
        flat[0, n] = flat[1, n] = 0
    for k in range(fit.size[0]):
        r, weight = fit.atoms[k], np.float32(fit.h[k] * total)
        side = np.uint8(atoms.kinds[r] >= NOISE_KINDS)
        for n in range(count):
            flat[side, n] += weight * atoms.outputs[r, n]


@kernel
def _is_fresh_noise(weights: Floats, mask: Mask, memory: Memory) -> bool:
    shares = memory.speech_shares
    speech = sound = TINY
    for band in range(BANDS):
        speech += weights[band] * mask.mels[0, band] * mask.gains[0, band]
        sound += weights[band] * mask.mels[0, band]
    most = speech / sound
    for age in range(WINDOW_FRAMES - 1, 0, -1):
        shares[age] = shares[age - 1]
        most = max(most, shares[age])
    shares[0] = speech / sound
    memory.recent[1] += 1
    return most < RECENT_SPEECH_SHARE and memory.recent[1] >= RECENT_EVERY_FRAMES
