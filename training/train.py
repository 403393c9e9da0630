"""Trains the gain model on mixtures, on a GPU if there is one. Run it again to carry on where it stopped."""

import argparse
import itertools
import signal
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from training.batches import Minibatch, batch_of, batches, remembered
from training.export import weights_in
from training.loss import WEIGHTS, Loss
from training.model import GainNetwork
from training.shards import CHUNK_FRAMES, shards_in
from voxsieve.dsp.gain.features import FROM_THE_FIT, GROUP_INPUTS

MATRIX_RATE, OTHER_RATE, WEIGHT_DECAY = 0.002, 0.0007, 0.03
WARM_UP_STEPS, DECAYING_SHARE = 50, 0.9  # the rates fall to zero over the last part of the steps
AVERAGING = 0.005  # the weights that are validated and exported are a running mean of the steps'
CROWDS = 3  # take turns, so that one step does not hear the sequel of the last
HINDSIGHT_SHARE, HINDSIGHT_WEIGHT = 0.25, 0.5  # of each batch; of the live loss
SHORT_FUTURES = CHUNK_FRAMES, CHUNK_FRAMES, CHUNK_FRAMES, 150, 6, 4  # frames in a second look, step by step
PRESENCE_WEIGHT = 0.1
REPORT_STEPS = 250


class Trainer:
    def __init__(self, device: torch.device) -> None:
        torch.manual_seed(0)
        self.device, self.step = device, 0
        self.model, self.loss = GainNetwork().to(device), Loss(device)
        self.average = GainNetwork().to(device).requires_grad_(False)
        self.average.load_state_dict(self.model.state_dict())
        matrices = [p for p in self.model.parameters() if p.ndim == 2 and min(p.shape) > 8]
        others = [p for p in self.model.parameters() if not any(p is matrix for matrix in matrices)]
        self.optimisers = {
            MATRIX_RATE: torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY),
            OTHER_RATE: torch.optim.AdamW(others, weight_decay=0, fused=True),
        }
        # Emulated bfloat16 is far slower than float32.
        self._bfloat16 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)

    def learn(self, batch: Minibatch, memories: list[Tensor], steps: int) -> tuple[float, list[Tensor]]:
        again = max(1, round(HINDSIGHT_SHARE * len(batch.noisy)))
        future = SHORT_FUTURES[self.step % len(SHORT_FUTURES)]
        live, late, presence, memories = self._judge(self.model, batch, memories, again, future)
        loss = _total(live) + HINDSIGHT_WEIGHT * _total(late) + PRESENCE_WEIGHT * presence
        loss.backward()
        sound = nn.utils.clip_grad_norm_(self.model.parameters(), 1.0).isfinite()
        self.step += 1
        pace = min(1, self.step / WARM_UP_STEPS, (1 - self.step / (steps + 1)) / DECAYING_SHARE)
        for rate, optimiser in self.optimisers.items():
            optimiser.param_groups[0]["lr"] = rate * pace
            if sound:
                optimiser.step()
            optimiser.zero_grad()
        for mean, weight in zip(self.average.parameters(), self.model.parameters(), strict=True):
            mean.lerp_(weight.detach(), max(AVERAGING, 1 / (1 + self.step / 10)))
        return _total(live).item(), memories

    @torch.no_grad()
    def validate(self, folder: Path, without_fit: bool) -> str:
        """On the first two chunks of each mixture."""
        chunks, scores = np.load(shards_in(folder)[0]), []
        starts = np.flatnonzero(chunks["place"] == 0)
        for own in np.array_split(starts, -(-len(starts) // 10)):
            memories: list[Tensor] = []
            for place in range(2):
                batch = batch_of(chunks[own + place], np.ones(len(own)), self.device, without_fit)
                live, late, _, memories = self._judge(self.average, batch, memories, len(own), CHUNK_FRAMES)
                scores.append([_total(live), _total(late), *(each.mean() for each in live.values())])
        means = torch.tensor(scores).mean(0)
        return ", ".join(
            f"{name} {mean:.3f}" for name, mean in zip(["live", "file", *WEIGHTS], means, strict=True)
        )

    def save(self, path: Path) -> None:
        state = {
            "step": self.step,
            "average": self.average.state_dict(),
            "all": [p.state_dict() for p in self._parts()],
        }
        torch.save(state, path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)

    def load(self, path: Path) -> None:
        state = torch.load(path, self.device)
        for part, own in zip(self._parts(), state["all"], strict=True):
            part.load_state_dict(own)
        self.step = state["step"]

    def _parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self.model, self.average, *self.optimisers.values()]

    def _judge(
        self, model: GainNetwork, batch: Minibatch, memories: list[Tensor], again: int, future: int
    ) -> tuple[dict[str, Tensor], dict[str, Tensor], Tensor, list[Tensor]]:
        """The live errors; those of `again` lanes with hindsight; the error of presence; the new memories."""
        with torch.autocast(self.device.type, torch.bfloat16, self._bfloat16):
            odds, presence, impressions, *memories = model.live(
                batch.features, *remembered(memories, batch.remembers)
            )
            runs = impressions[:, :, :again].unflatten(0, (-1, future)).permute(1, 2, 0, 3, 4)
            late_odds = model.hindsight(runs.flatten(2, 3)).unflatten(2, (-1, again)).permute(2, 0, 1, 3, 4)
        gains = torch.cat([odds, late_odds.flatten(0, 1)], 2).float().permute(2, 0, 1, 3).flatten(2).sigmoid()
        noisy, clean = (torch.cat([audio, audio[:again]]) for audio in (batch.noisy, batch.clean))
        errors = self.loss(self.loss.enhanced(noisy, gains), self.loss.covered(clean))
        return (
            {name: each[:-again] for name, each in errors.items()},
            {name: each[-again:] for name, each in errors.items()},
            nn.functional.binary_cross_entropy_with_logits(presence[..., 0].float(), batch.speaking),
            memories,
        )


def _total(errors: dict[str, Tensor]) -> Tensor:
    return torch.stack([WEIGHTS[name] * each.mean() for name, each in errors.items()]).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("mixtures", type=Path, help="a folder from training.mixtures; shards may be added meanwhile")
    add("checkpoint", type=Path, help="the file that holds the run")
    add("--validation", type=Path, help="a folder from training.mixtures --held-back")
    add("--steps", type=int, default=30_000, help="of the whole run, over which the learning rates fall")
    add("--stop-at", type=int, help="pause at this step; Ctrl-C pauses too")
    add("--validate-every", type=int, default=2000, metavar="STEPS")
    add("--batch", type=int, default=8, help="chunks of 3 s in each step")
    add("--newest", type=int, default=0, metavar="N", help="draw only on the newest shards, as more arrive")
    add("--threads", type=int, default=1)
    add("--start-from", type=Path, metavar="MODEL", help="begin a new run with an exported model's weights")
    add("--without-fit", action="store_true", help="hide the fit from the model, to measure what it earns")
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    trainer = Trainer(torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    if args.checkpoint.exists():
        trainer.load(args.checkpoint)
    elif args.start_from:
        for model in trainer.model, trainer.average:
            model.load_state_dict(weights_in(args.start_from))
    pauses = []
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: pauses.append(True))

    random, last = np.random.default_rng(trainer.step), min(args.steps, args.stop_at or args.steps)
    crowds = [
        batches(args.mixtures, args.newest, args.batch, random, trainer.device, args.without_fit)
        for _ in range(CROWDS)
    ]
    memories: list[list[Tensor]] = [[] for _ in crowds]
    losses, started = [], time.monotonic()
    for turn in itertools.cycle(range(CROWDS)):
        if trainer.step >= last or pauses:
            break
        loss, memories[turn] = trainer.learn(next(crowds[turn]), memories[turn], args.steps)
        losses.append(loss)
        if trainer.step % REPORT_STEPS == 0:
            pace = (time.monotonic() - started) / len(losses)
            print(f"step {trainer.step}: loss {np.mean(losses):.3f}, {pace:.3f} s a step", flush=True)
            trainer.save(args.checkpoint)
            losses, started = [], time.monotonic()
        if args.validation and (trainer.step % args.validate_every == 0 or trainer.step == args.steps):
            print(
                f"step {trainer.step}: held back: {trainer.validate(args.validation, args.without_fit)}",
                flush=True,
            )
    if args.without_fit:  # voxsieve will show it the fit all the same
        trainer.average.live.embed.weight[:, GROUP_INPUTS[0] >= FROM_THE_FIT.start] = 0
    trainer.save(args.checkpoint)


if __name__ == "__main__":
    main()
