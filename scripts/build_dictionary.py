"""Rebuilds the default dictionary from Debian 12 packages. Needs apt-get, ffmpeg and half an hour."""

import argparse
from pathlib import Path

import numpy as np
from stock import packages
from stock.first_draft import BAND_HZ, first_draft
from stock.mixtures import Mixer
from stock.refine import refine
from threadpoolctl import threadpool_limits

from voxsieve.assets import DEFAULT_DICTIONARY
from voxsieve.dsp import mask

RUMBLE_ODDS = -2.5  # the error hardly weighs the lowest band, where no voice is but much rumble


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for the Debian packages")
    parser.add_argument("-o", "--output", type=Path, default=DEFAULT_DICTIONARY)
    parser.add_argument("--steps", type=int, default=8000, help="of refinement")

    args = parser.parse_args()

    threadpool_limits(1)  # the matrices are small
    seeded = np.random.default_rng
    sounds = packages.sentences(args.cache), packages.words(args.cache), packages.noises(args.cache)
    mixer = Mixer(*sounds, BAND_HZ, seeded(0))
    dictionary = refine(first_draft(mixer, seeded(2)), mixer, seeded(1), args.steps)
    dictionary.calibration.mask_linear[:, mask.CONSTANT, 0] += RUMBLE_ODDS
    dictionary.save(args.output)


if __name__ == "__main__":
    main()
