"""Silences the pauses of the clean side, unless all that is heard in them is a faint floor of its own.

Every recording has a floor. Left in the target, it teaches the model to leave any noise at about that level,
whatever the strength. A faint floor that no noise covers stays, so that clean speech passes untouched.
"""

import torch
from torch import Tensor, nn

from training.shards import FRAMING, PAST_SAMPLES

OVER_FLOOR, LOUDEST_FLOOR = 3, 0.01  # powers; the second keeps a held note from being taken for a floor
BEFORE_FRAMES, AFTER_FRAMES = 6, 12  # soft onsets and endings, which are kept
FADE_FRAMES = 5
AUDIBLE_FLOOR = 3.2e-4  # 35 dB under the speech
RUMBLE_BINS = 2  # of 100 Hz


def with_silent_pauses(noisy: Tensor, clean: Tensor, speaking: Tensor) -> tuple[Tensor, Tensor]:
    """The clean sound, (batch, samples), and in which frames someone speaks, (batch, frames)."""
    hop = FRAMING.hop_samples
    speech, noise = (
        _smoothed(audio[:, PAST_SAMPLES:].unflatten(1, (-1, hop)).square().mean(2))
        for audio in (clean, noisy - clean)
    )
    floors = speech.quantile(0.1, dim=1, keepdim=True)
    speaking = speaking * (speech > (OVER_FLOOR * floors).clamp(max=LOUDEST_FLOOR))
    padded = nn.functional.pad(speaking, (AFTER_FRAMES, BEFORE_FRAMES))
    near_speech = _smoothed(nn.functional.max_pool1d(padded, AFTER_FRAMES + 1 + BEFORE_FRAMES, 1))
    uncovered = (speech / (speech + noise + 1e-12)).square()
    faint = 1 / (1 + (_floor_above_rumble(noisy) / AUDIBLE_FLOOR) ** 3)
    gains = torch.lerp(uncovered * faint, torch.ones_like(uncovered), near_speech)
    by_sample = nn.functional.interpolate(gains[:, None], scale_factor=hop, mode="linear")
    return clean * nn.functional.pad(by_sample, (PAST_SAMPLES, 0), mode="replicate")[:, 0], speaking


def _floor_above_rumble(audio: Tensor) -> Tensor:
    hop = FRAMING.hop_samples
    window = torch.hann_window(hop, device=audio.device)
    spectra = torch.fft.rfft(audio[:, PAST_SAMPLES:].unflatten(1, (-1, hop)) * window)[..., RUMBLE_BINS:]
    powers = torch.view_as_real(spectra).square().sum((2, 3)) * 2 / (hop * window.square().sum())
    return _smoothed(powers).quantile(0.1, dim=1, keepdim=True)


def _smoothed(values: Tensor) -> Tensor:
    return nn.functional.avg_pool1d(values, FADE_FRAMES, 1, FADE_FRAMES // 2, count_include_pad=False)
