"""How wrong a model's gains are, judged on the sound that they make.

Timbre is modelled on PESQ, and envelope on STOI. Neither minds the level, which the waveform and the
spectrum hold. Each is taken for one chunk at a time, mostly as a logarithm, so that easy chunks count too.
"""

from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor

from training.shards import FRAMING, PAST_SAMPLES
from training.sound import SAMPLERATE
from training.stock import BAND_HZ

WEIGHTS = {"waveform": 1.3, "spectrum": 1.3, "timbre": 1.6, "envelope": 0.8}
LEAST_GAIN = 0.01
HOP, FFT = 256, 512  # of the listener's own analysis
HZ = np.fft.rfftfreq(FFT, 1 / SAMPLERATE)
SYLLABLE_FRAMES, SEGMENT_FRAMES = 20, 24


def _barks(hz: np.ndarray) -> np.ndarray:
    return 13 * np.arctan(0.00076 * hz) + 3.5 * np.arctan((hz / 7500) ** 2)


class Loss:
    """Audio is (batch, samples), on a scale where speech has an RMS of about 1."""

    def __init__(self, device: torch.device) -> None:
        _, critical = np.unique((_barks(HZ) / 0.42).astype(int), return_inverse=True)
        members = np.eye(critical.max() + 1)[critical][:, 1:]
        widths = (_barks(HZ + HZ[1] / 2) - _barks(HZ - HZ[1] / 2)) @ members
        centres_khz = HZ @ members / members.sum(axis=0) / 1000
        quietest_db = 3.64 * centres_khz**-0.8 - 3 * np.exp(-0.6 * (centres_khz - 3.3) ** 2) - 5  # Terhardt's
        thirds = np.round(3 * np.log2((HZ + 1) / 150))
        tables = {
            "spread": [np.interp(FRAMING.bin_hz, BAND_HZ, band) for band in np.eye(len(BAND_HZ))],
            "analysis": FRAMING.analysis_window,
            "synthesis": FRAMING.synthesis_window,
            "hann": np.hanning(FFT + 1)[:-1],
            "critical_bands": members * (2.2e-4 / widths) / (1 + (100 / (HZ[:, None] + 1)) ** 4) * 1e7 * 8,
            "critical_widths": widths,
            "thresholds": 10 ** (quietest_db / 10),
            "telephone": ((HZ > 350) & (HZ < 3250)) / (FFT * FFT * 3 / 16),
            "third_octaves": thirds[:, None] == np.arange(15),
        }
        self.tables = SimpleNamespace(
            **{
                name: torch.tensor(np.array(table, np.float32), device=device)
                for name, table in tables.items()
            }
        )

    def enhanced(self, noisy: Tensor, gains: Tensor) -> Tensor:
        """As the Enhancer would make it, from (batch, frames, bands) gains. It covers `covered(noisy)`."""
        hop, tables = FRAMING.hop_samples, self.tables
        spectra = torch.fft.rfft(noisy.unfold(1, FRAMING.window_samples, hop) * tables.analysis)
        by_bin = (LEAST_GAIN + (1 - LEAST_GAIN) * gains) @ tables.spread
        frames = torch.fft.irfft(torch.view_as_complex(torch.view_as_real(spectra) * by_bin[..., None]))
        heads, tails = (frames[..., -2 * hop :] * tables.synthesis).chunk(2, dim=-1)
        return (heads[:, 1:] + tails[:, :-1]).flatten(1)

    @staticmethod
    def covered(audio: Tensor) -> Tensor:
        return audio[:, PAST_SAMPLES : -FRAMING.hop_samples]

    def __call__(self, heard: Tensor, clean: Tensor) -> dict[str, Tensor]:
        """Each measure of WEIGHTS, for each chunk."""
        powers, clean_powers = self._powers(heard), self._powers(clean)
        excess = (powers.log() * 0.15).exp() - (clean_powers.log() * 0.15).exp()
        return {
            "waveform": ((heard - clean).square().mean(1) + 4e-4).log(),
            "spectrum": (excess.square().mean((1, 2)) + 4e-3).log(),
            "timbre": self._timbre(powers, clean_powers),
            "envelope": (self._envelope(powers, clean_powers) + 0.02).log(),
        }

    def _powers(self, audio: Tensor) -> Tensor:
        spectra = torch.fft.rfft(audio.unfold(1, FFT, HOP) * self.tables.hann)
        real, imaginary = torch.view_as_real(spectra).unbind(-1)
        return real * real + imaginary * imaginary + 1e-4

    def _timbre(self, powers: Tensor, clean_powers: Tensor) -> Tensor:
        """The audible difference in loudness by critical band; added sound counts again, by its excess."""
        tables = self.tables
        widths, thresholds = tables.critical_widths, tables.thresholds
        level = (clean_powers @ tables.telephone).mean(1).clamp(min=0.15)[:, None, None]
        heard, clean = (part @ tables.critical_bands / level for part in (powers, clean_powers))
        # A listener forgives a slow change of level, up to a point.
        make_up = (clean.sum(2, True) + 5e3) / (heard.sum(2, True) + 5e3)
        make_up = torch.lerp(make_up, make_up.roll(1, 1), 0.2).clamp(3e-4, 5)
        heard = heard * make_up

        def loudness(power: Tensor) -> Tensor:
            return 0.187 * (2 * thresholds) ** 0.23 * ((0.5 + 0.5 * power / thresholds) ** 0.23 - 1).relu()

        loud, clean_loud = loudness(heard), loudness(clean)
        audible = ((loud - clean_loud).abs() - 0.25 * torch.minimum(loud, clean_loud)).relu() * widths
        again = ((heard + 50) / (clean + 50)).clamp(max=8) ** 1.2
        again = again * ((again - 2) / 2).clamp(0, 1)
        plain = (audible.square().sum(2) * widths.sum() + 1e-6).sqrt()
        emphasis = ((clean.sum(2) + 1e5) / 1e7) ** -0.04
        disturbances = torch.stack([plain, (audible * again).sum(2)]) * emphasis
        disturbances = 60 * torch.tanh(disturbances / 60)
        syllables = (disturbances.unfold(2, SYLLABLE_FRAMES, SYLLABLE_FRAMES // 2) ** 6).mean(3) + 1e-6
        plain, added = (syllables ** (1 / 3)).mean(2).sqrt()
        return 0.1 * plain + 0.031 * added

    def _envelope(self, powers: Tensor, clean_powers: Tensor) -> Tensor:
        """One less the correlation of each third of an octave with the clean one, while there is speech."""
        levels = [
            (part @ self.tables.third_octaves).sqrt().transpose(1, 2) for part in (powers, clean_powers)
        ]
        speaking = (clean_powers.sum(2) > 40).float()[:, None]
        heard, clean, speaking = (part.unfold(2, SEGMENT_FRAMES, 4) for part in (*levels, speaking))
        heard, clean, counts = heard * speaking, clean * speaking, speaking.sum(3, True)

        def length(x: Tensor) -> Tensor:
            return (x.square().sum(3, True) + 1e-6).sqrt()

        heard = torch.minimum(heard * (length(clean) / length(heard)), 6.6 * clean)
        heard, clean = ((x - x.sum(3, True) / (counts + 1e-6)) * speaking for x in (heard, clean))
        correlations = (heard * clean).sum(3, True) / (length(heard) * length(clean))
        weights = (counts - 6).relu()
        return (((1 - correlations) * weights).mean(1).sum((1, 2))) / (weights.sum((1, 2, 3)) + 1)
