"""Scores of an enhanced recording against the clean one. Audio is mono, at 16 kHz."""

import functools
import os
import re

import numpy as np
from pesq import pesq
from pystoi import stoi

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # DNSMOS runs on onnxruntime

RATE = 16_000
FRAME_SAMPLES = 320
BETWEEN_WORDS_DB = -40  # under the loudest clean frame


def si_sdr(clean: np.ndarray, estimate: np.ndarray) -> float:
    clean, estimate = clean - clean.mean(dtype=float), estimate - estimate.mean(dtype=float)
    target = clean * (clean @ estimate) / (clean @ clean)
    return float(10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2)))


def scores(clean: np.ndarray, output: np.ndarray) -> tuple[float, float, float]:
    return pesq(RATE, clean, output, "wb"), stoi(clean, output, RATE), si_sdr(clean, output)


def mean_of(rows: list) -> str:
    """Of the `scores` that the rows begin with."""
    return "{:.2f} / {:.3f} / {:.1f}".format(*np.mean(rows, axis=0)).replace(" 0.", " .")


def speech_level_db(clean: np.ndarray, output: np.ndarray) -> float:
    """How much of the clean speech is in the output."""
    return float(20 * np.log10(max(clean @ output / (clean @ clean), 1e-6)))


def between_words_db(clean: np.ndarray, noisy: np.ndarray, output: np.ndarray) -> float:
    """How far the sound falls where nobody speaks."""
    speech, before, after = (
        np.mean(audio[: len(audio) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES) ** 2, axis=1)
        for audio in (clean, noisy, output)
    )
    pauses = speech < speech.max() * 10 ** (BETWEEN_WORDS_DB / 10)
    return float(10 * np.log10(after[pauses].sum() / before[pauses].sum())) if pauses.any() else np.nan


def opinion(output: np.ndarray) -> float:
    """DNSMOS's overall P.835 rating."""
    from speechmos import dnsmos

    return dnsmos.run(output.clip(-1, 1), RATE)["ovrl_mos"]


def word_errors(clean: np.ndarray, output: np.ndarray) -> tuple[int, int]:
    """The edits between whisper-base's transcripts of the two, and the words in that of the clean one."""
    said, heard = _transcript(clean.tobytes()), _transcript(output.astype(np.float32).tobytes())
    edits = list(range(len(heard) + 1))
    for row, word in enumerate(said, 1):
        above, edits = edits, [row]
        for column, other in enumerate(heard):
            edits.append(min(above[column] + (word != other), above[column + 1] + 1, edits[-1] + 1))
    return edits[-1], len(said)


@functools.cache
def _transcript(samples: bytes) -> list[str]:
    options = {"language": "en", "task": "transcribe", "num_beams": 1, "max_new_tokens": 80}
    text = _recogniser()(np.frombuffer(samples, np.float32).copy(), generate_kwargs=options)["text"]
    return re.findall(r"[a-z0-9']+", text.lower())


@functools.cache
def _recogniser():
    import transformers

    transformers.logging.set_verbosity_error()
    return transformers.pipeline("automatic-speech-recognition", "openai/whisper-base")
