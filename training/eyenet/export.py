"""Write the trained networks as ONNX files, with 8-bit bodies where that costs no accuracy."""

import argparse
import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization

from training.eyenet.store import Store
from training.eyenet.train import RECIPES, load

QUANTISED = ("detector", "refiner")


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, images: torch.Tensor) -> None:
        self.batches = iter(images.split(8))

    def get_next(self) -> dict[str, object] | None:
        batch = next(self.batches, None)
        return None if batch is None else {"image": batch.numpy()}


class FourAbreast(torch.nn.Module):
    """An 8 x 8 convolution of stride 4 on grey pixels, reading each four in a row as four channels.

    The result is the same, and ONNX Runtime's fast 8-bit kernels need four channels.
    """

    def __init__(self, first: torch.nn.Conv2d) -> None:
        super().__init__()
        self.convolution = torch.nn.Conv2d(4, first.out_channels, (8, 2), (4, 1), (2, 0), bias=False)
        self.convolution.weight.data = first.weight.reshape(-1, 8, 2, 4).permute(0, 3, 1, 2).contiguous()

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        padded = torch.nn.functional.pad(image, (2, 2))
        return self.convolution(padded.reshape(image.shape[0], image.shape[2], -1, 4).permute(0, 3, 1, 2))


def export(name: str, work: Path, target: Path) -> None:
    sampler = RECIPES[name][2](Store(work), seed=0)
    images = torch.from_numpy(sampler.batch(40 if name == "detector" else 256)["image"])
    free_axes = {0: "batch", 2: "height", 3: "width"} if name == "detector" else {0: "batch"}
    network = load(name, work)
    if name in QUANTISED:
        network.body[0][0] = FourAbreast(network.body[0][0])
    with tempfile.TemporaryDirectory() as folder:
        exact = Path(folder) / "exact.onnx" if name in QUANTISED else target
        torch.onnx.export(
            network.eval(),
            (images[:1],),
            exact,
            input_names=["image"],
            dynamic_axes={"image": free_axes},
            opset_version=17,
            dynamo=False,
        )
        if name in QUANTISED:
            quantization.quantize_static(
                exact,
                target,
                Calibration(images),
                op_types_to_quantize=["Conv", "MatMul", "Relu", "Add"],
                per_channel=True,
                # Full 8-bit weights overflow on processors without VNNI.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_exclude=[node.name for node in onnx.load(exact).graph.node if "head" in node.name],
                extra_options={"CalibMovingAverage": True},
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("models", type=Path, help="the folder to write into")
    parser.add_argument("networks", nargs="*", default=list(RECIPES))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.models.mkdir(parents=True, exist_ok=True)
    for each in arguments.networks:
        export(each, arguments.work, arguments.models / f"{each}.onnx")
