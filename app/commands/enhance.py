"""`voxsieve enhance`: clean files, folders or a pipe."""

import math
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import ExitStack

from voxsieve.app.errors import UserError, report
from voxsieve.app.files import pipes
from voxsieve.app.files.formats import CONTAINERS
from voxsieve.app.files.guard import Guard
from voxsieve.app.files.plan import Job, mark_clashes, names_a_folder, plan
from voxsieve.app.options import add_sound_options, dictionary_for, preset_from
from voxsieve.app.presets import Preset
from voxsieve.app.startup import load_kernels


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s IN... -o OUT [options]"
    add = parser.add_argument
    add("inputs", nargs="+", metavar="IN", help="audio files, folders, or - for standard input")
    add("-o", "--output", required=True, metavar="OUT", help="a file, a folder, or - for standard output")
    add("--residual", metavar="FILE", help="also write the removed noise; a folder for several inputs")
    add("--plot", metavar="FILE.png", help="also draw before, after and activations; a folder likewise")
    add(
        "--format",
        type=str.lower,
        choices=CONTAINERS,
        metavar="EXT",
        help="wav, flac, mp3 and so on, where OUT is a folder (default: as each input) or - (default: wav)",
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--force", action="store_true", help="replace outputs that exist")
    existing.add_argument("--skip-existing", action="store_true", help="pass over files already finished")
    add("-j", "--jobs", type=_jobs, metavar="N", help="how many cores to use (default: all)")
    add(
        "--noise-from",
        type=_stretch,
        action="append",
        default=[],
        metavar="START:END",
        help="learn the noise from these seconds of each input, where the speaker is quiet; may be repeated",
    )
    add_sound_options(parser)


def _jobs(text: str) -> int:
    if not (text.isdecimal() and int(text) >= 1):
        raise ArgumentTypeError(f"must be a whole number from 1 up, not {text}")
    return int(text)


def _stretch(text: str) -> tuple[float, float]:
    if found := re.fullmatch(r"(\d*\.?\d+)?:(\d*\.?\d+)?", text):
        start_s, end_s = float(found[1] or 0), float(found[2] or math.inf)
        if start_s < end_s:
            return start_s, end_s
    raise ArgumentTypeError(f"must be START:END in seconds, such as 0:2.5, with START first, not {text}")


def run(args: Namespace) -> int:
    preset = preset_from(args)
    named = {"target": args.output, "residual": args.residual, "plot": args.plot}
    places = {kind: place for kind, place in named.items() if place is not None}
    if "" in (*args.inputs, *places.values()):
        raise UserError("a file's name is empty")
    if any(map(pipes.is_pipe, args.inputs)) and (
        len(args.inputs) > 1 or any(map(names_a_folder, places.values()))
    ):
        raise UserError("a pipe must be the only input, and its output needs a file's name or -")
    jobs = plan(args.inputs, places, args.format)
    mark_clashes(jobs, Guard([job.source for job in jobs], preset))

    ready, skipped = [], 0
    for job in jobs:
        if args.skip_existing and not job.problem and job.is_finished():
            skipped += 1
            continue
        try:
            job.check(overwrite=args.force)
            ready.append(job)
        except UserError as error:
            report(error)
    done = len(ready) - _enhance(ready, preset, args) if ready else 0
    failed = len(jobs) - done - skipped
    if len(jobs) > 1 or skipped:
        report(f"{done} enhanced, {skipped} skipped, {failed} failed")
    return 1 if failed else 0


def _enhance(jobs: list[Job], preset: Preset, args: Namespace) -> int:
    """Returns how many jobs failed."""
    load_kernels()
    from voxsieve.app.files.batch import Batch

    dictionary = dictionary_for(preset)
    with ExitStack() as stack:
        output = pipes.spool(jobs[0], args.format or "wav", stack)  # a job with a pipe is always alone
        cores = args.jobs or os.cpu_count() or 1
        failures = Batch(jobs, dictionary, preset.settings, args.noise_from, args.force, cores).run()
        if output and not failures:
            pipes.send(output)
    return failures
