"""Each frame in turn: pose the problem, fit it, split the fit into speech and noise, learn from it."""

from typing import NamedTuple

import numpy as np

from voxsieve.dsp.atoms import (
    ADAPTIVE_ATOMS,
    FEATURES,
    RECENT_NOISES,
    WINDOW_FEATURES,
    Atoms,
    write_background,
    write_exemplar,
)
from voxsieve.dsp.background import TINY, Background, track_floor, track_levels
from voxsieve.dsp.insight import Kind
from voxsieve.dsp.layout import BACKGROUND_PARTS, BANDS, OUTPUT_FRAMES, WINDOW_FRAMES
from voxsieve.dsp.limits import Floats, real
from voxsieve.dsp.mask import LATE, LIVE, Mask, judge
from voxsieve.dsp.mel import push
from voxsieve.solver.jit import inner, kernel
from voxsieve.solver.stream import Scanner, follow, sketch
from voxsieve.solver.update import Fit

SILENCE = 1e-13  # a frame whose bands sum to less is digital silence, and teaches nothing
NOISE_KINDS, MY_NOISE = int(Kind.STOCK_NOISE), int(Kind.MY_NOISE)  # the first is the lowest kind of noise
NEWEST_WINDOW = 1.0, 0.5, 0.35, 0.3, 0.3, 0.3  # its part in a frame's S and N, by the frame's age
GRACE_FRAMES = 30
RECENT_EVERY_FRAMES = 8
RECENT_SPEECH_SHARE = 0.25  # a window with less speech than this becomes a noise atom
TAUGHT_SHARE_RATE = 0.02  # about half a second
MATCHED_SHARE = real(0.15)  # of the noise; a sample of some other noise explains less


class Memory(NamedTuple):
    v: Floats
    c: Floats
    total: Floats  # what v was divided by; 0 in digital silence
    grace: Floats  # the least gain, just after a stream that began in silence first makes a sound
    recent: np.ndarray  # noise atoms cut so far; frames since the last


@kernel
def separate_frames(
    windows: Floats,
    gains: Floats,
    atoms: Atoms,
    fit: Fit,
    scanner: Scanner,
    background: Background,
    mask: Mask,
    memory: Memory,
    part_shapes: Floats,
    cutoffs: tuple[float, float],
    iterations: int,
    newton: bool,
    lookahead_frames: int,
    least_gain: float,
) -> None:
    first_part = len(atoms.W) - ADAPTIVE_ATOMS
    for hop in range(len(windows)):
        window, mel = windows[hop], mask.mels[0]
        push(mask.mels, window)
        loudness = real(0)
        for band in range(BANDS):
            loudness += mel[band]

        heard = loudness > SILENCE
        if heard:
            track_floor(background, mel)
            write_background(atoms, background, part_shapes, memory.v)
            sketch(atoms.W, scanner, first_part, first_part + BACKGROUND_PARTS)
            _pose(window, atoms, fit, scanner.sums, memory)
            follow(atoms.W, memory.c, memory.v, fit, scanner, iterations, newton)
            for side in range(2):
                _thin(atoms.kinds, memory.c, fit, side, cutoffs[side])
        else:
            background.frames[1] = memory.total[0] = 0
        # With no background known, that first sound would be taken for it, and it is often a word.
        memory.grace[0] = max(memory.grace[0] - 1 / GRACE_FRAMES, 0) if heard or background.frames[0] else 1
        least = max(least_gain, memory.grace[0])
        _split(atoms, fit, memory, mask, lookahead_frames + 1)

        matched = min(mask.taught_share[0] / MATCHED_SHARE, real(1))
        wiener = atoms.wiener[0] + matched * (atoms.wiener[1] - atoms.wiener[0])
        for stage in range(2 if lookahead_frames else 1):
            age = stage * lookahead_frames
            if heard or stage == LATE:
                judge(
                    mask,
                    background,
                    atoms.mask_linear[stage],
                    atoms.mask_quadratic[stage],
                    atoms.weights,
                    wiener,
                    age,
                )
            if stage == LIVE:
                push(mask.live_odds, mask.odds[LIVE])
            for band in range(BANDS):
                gains[hop, band] = least + (1 - least) * mask.gains[stage, band]

        if heard:
            track_levels(background, mel, mask.gains[LIVE], atoms.weights)
            if _is_fresh_noise(background.speech_shares, memory.recent):
                r = first_part + BACKGROUND_PARTS + memory.recent[0] % RECENT_NOISES
                write_exemplar(atoms, r, window, mask.mels)
                sketch(atoms.W, scanner, r, r + 1)


@inner
def _pose(window: Floats, atoms: Atoms, fit: Fit, sums: Floats, memory: Memory) -> None:
    """Set this frame's v and c. A first fit starts from the background."""
    v, c, total = memory.v, memory.c, real(0)
    for n in range(WINDOW_FEATURES):
        v[n] = atoms.weights[n] * window[n]
    for n in range(FEATURES):
        total += v[n]
    for n in range(FEATURES):
        v[n] /= total
    memory.total[0] = total
    for r in range(len(c)):
        c[r] = (sums[r] + real(1e-12)) * atoms.prices[r]
    if fit.size[0] == 0:
        fit.size[0] = BACKGROUND_PARTS
        for part in range(BACKGROUND_PARTS):
            fit.atoms[part], fit.h[part] = len(c) - ADAPTIVE_ATOMS + part, 1


@inner
def _thin(kinds: np.ndarray, c: Floats, fit: Fit, side: int, cutoff: float) -> None:
    """Drop the speech (0) or noise (1) atoms under `cutoff` times their side's strongest.

    The rest of that side takes up their share, so that sparsity does not tip speech against noise.
    """
    first_part, atoms, h = len(c) - ADAPTIVE_ATOMS, fit.atoms, fit.h
    strongest = before = after = 1e-20
    for k in range(fit.size[0]):
        if (kinds[atoms[k]] >= NOISE_KINDS) == side:
            strongest, before = max(strongest, c[atoms[k]] * h[k]), before + c[atoms[k]] * h[k]
    kept = 0
    for k in range(fit.size[0]):
        r = atoms[k]
        own = (kinds[r] >= NOISE_KINDS) == side
        if not own or c[r] * h[k] >= cutoff * strongest or first_part <= r < first_part + BACKGROUND_PARTS:
            after += own * c[r] * h[k]
            atoms[kept], h[kept], kept = r, h[k], kept + 1
    fit.size[0] = kept
    for k in range(kept):
        if (kinds[atoms[k]] >= NOISE_KINDS) == side:
            h[k] *= before / after


@inner
def _split(atoms: Atoms, fit: Fit, memory: Memory, mask: Mask, ages: int) -> None:
    """Age S and N by a frame, and average the active atoms' outputs into the newest `ages` frames."""
    parts, outputs = mask.parts, atoms.outputs
    for age in range(OUTPUT_FRAMES - 1, -1, -1):
        weight = real(NEWEST_WINDOW[age] if age < ages else 0)
        for side in range(2):
            for band in range(BANDS):
                parts[side, age, band] = (real(1) - weight) * parts[side, max(age - 1, 0), band]
        for k in range(fit.size[0] if age < ages else 0):
            r, level = fit.atoms[k], weight * fit.h[k] * memory.total[0]
            own = np.uint8(atoms.kinds[r] >= NOISE_KINDS)
            for band in range(BANDS):
                parts[own, age, band] += level * outputs[r, np.uint64(age * BANDS + band)]

    taught = noise = TINY
    for k in range(fit.size[0]):
        kind, share = atoms.kinds[fit.atoms[k]], memory.c[fit.atoms[k]] * fit.h[k]
        noise += share if kind >= NOISE_KINDS else real(0)
        taught += share if kind == MY_NOISE else real(0)
    mask.taught_share[0] += TAUGHT_SHARE_RATE * (taught / noise - mask.taught_share[0])


@inner
def _is_fresh_noise(speech_shares: Floats, recent: np.ndarray) -> bool:
    recent[1] += 1
    for age in range(WINDOW_FRAMES):
        if speech_shares[age] >= RECENT_SPEECH_SHARE:
            return False
    if recent[1] < RECENT_EVERY_FRAMES:
        return False
    recent[0], recent[1] = recent[0] + 1, 0
    return True
