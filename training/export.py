"""Turns a checkpoint, or the mean of several, into the file that `--model` takes."""

import argparse
import copy
import io
import logging
import tempfile
import warnings
import zipfile
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from training.model import AlongTime, GainNetwork, Memory, WholeSpectrum
from voxsieve.dsp.gain.features import GROUP_INPUTS
from voxsieve.dsp.gain.model import FORMAT, GRAPHS

WEIGHTS = "weights.pt"  # lets a later run start from the file; voxsieve does not read it
LIMIT = 8.0  # on an LSTM's input, which is normalised and hardly ever goes further


class Bounded(nn.Module):
    """An LSTM whose input always spans the same range.

    onnxruntime scales an 8-bit LSTM's input to the range of all the frames that it is given. So the input is
    clipped, and two unweighted columns hold its limits; otherwise the gains would depend on the chunking.
    """

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.lstm = nn.LSTM(lstm.input_size + 2, lstm.hidden_size)
        weights = lstm.state_dict()
        self.lstm.load_state_dict(
            weights | {"weight_ih_l0": nn.functional.pad(weights["weight_ih_l0"], (0, 2))}
        )

    def forward(self, x: Tensor, memory: Memory | None) -> tuple[Tensor, Memory]:
        limits = torch.tensor([-LIMIT, LIMIT]).expand(*x.shape[:2], 2)
        return self.lstm(torch.cat([x.clamp(-LIMIT, LIMIT), limits], 2), memory)


class OneStream(nn.Module):
    """The live half, with no batch axis and with gains in place of log odds."""

    def __init__(self, model: GainNetwork) -> None:
        super().__init__()
        self.live = model.live

    def forward(self, features: Tensor, *memories: Tensor) -> tuple[Tensor, ...]:
        odds, presence, impressions, *rest = self.live(features[:, :, None], *memories)
        return odds.flatten(1).sigmoid(), presence.flatten().sigmoid(), impressions, *rest


class OneRun(nn.Module):
    """The half with hindsight, likewise."""

    def __init__(self, model: GainNetwork) -> None:
        super().__init__()
        self.hindsight = model.hindsight

    def forward(self, impressions: Tensor) -> Tensor:
        return self.hindsight(impressions).flatten(1).sigmoid()


def export(model: GainNetwork, path: Path) -> None:
    weights = io.BytesIO()
    torch.save({name: tensor.half() for name, tensor in model.state_dict().items()}, weights)
    model = copy.deepcopy(model)
    for layer in list(model.live.modules()):
        if isinstance(layer, AlongTime | WholeSpectrum):
            layer.add_module("lstm", Bounded(layer.lstm))
    features = torch.zeros(3, *GROUP_INPUTS.shape)
    _, _, impressions, *memories = (part.detach() for part in OneStream(model)(features))
    before = {f"memory_{n}": memory for n, memory in enumerate(memories)}
    verdict = ["gains", "speech_probability", "impressions"]
    graphs = (
        _graph(
            OneStream(model),
            {"features": features, **before},
            [*verdict, *(f"next_{name}" for name in before)],
        ),
        _graph(OneRun(model), {"impressions": impressions}, ["gains"]),
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = FORMAT
        for name, content in zip((*GRAPHS, WEIGHTS), (*graphs, weights.getvalue()), strict=True):
            archive.writestr(
                zipfile.ZipInfo(name), content
            )  # undated, so that equal weights give equal files


def weights_in(path: Path) -> dict[str, Tensor]:
    with zipfile.ZipFile(path) as archive:
        return torch.load(io.BytesIO(archive.read(WEIGHTS)))


def _graph(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str]) -> bytes:
    """With its LSTMs' weights in 8 bits, which is twice as fast and lets them stay in the cache."""
    # The tracing exporter warns that it is old, but it keeps an LSTM one operator.
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.onnx"
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "frames"} for name in (*inputs, *outputs) if "memory" not in name},
            opset_version=18,
            dynamo=False,
        )
        logging.disable(logging.WARNING)  # its advice is for models with many matrix products to quantize
        # With 7-bit weights no sum overflows on processors without VNNI.
        quantize_dynamic(path, path, op_types_to_quantize=["LSTM"], per_channel=True, reduce_range=True)
        return path.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sources", type=Path, nargs="+", help="checkpoints, or exported .zip models, of one lineage"
    )
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    model = GainNetwork()
    sources = [
        weights_in(path) if path.suffix == ".zip" else torch.load(path, "cpu")["average"]
        for path in args.sources
    ]
    model.load_state_dict(
        {name: torch.stack([own[name].float() for own in sources]).mean(0) for name in sources[0]}
    )
    export(model, args.output)


if __name__ == "__main__":
    main()
