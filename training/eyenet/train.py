"""Train one network for a number of steps, from its last checkpoint if it has one."""

import argparse
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import cv2
import torch
from torch import Tensor

from training.eyenet import networks
from training.eyenet.eye_patches import EyePatches
from training.eyenet.face_patches import FacePatches
from training.eyenet.mouth_patches import MouthPatches
from training.eyenet.scenes import Scenes
from training.eyenet.store import Store

RECIPES = {
    "detector": (networks.detector, networks.detector_losses, Scenes, 25),
    "refiner": (networks.refiner, networks.refiner_losses, FacePatches, 160),
    "eye": (networks.eye, networks.eye_losses, EyePatches, 192),
    "mouth": (networks.mouth, networks.mouth_losses, MouthPatches, 128),
}
REPORT_EVERY = 250


class Muon(torch.optim.Optimizer):
    """Momentum with each layer's update made orthogonal (Jordan et al. 2024), for convolutions too."""

    def __init__(self, weights: Iterable[Tensor], lr: float, decay: float) -> None:
        super().__init__(weights, {"lr": lr, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.1)
            update = weight.grad.lerp(momentum, 0.9).flatten(1).bfloat16()
            update /= update.norm() + 1e-7
            for _ in range(4):
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight.mul_(1 - group["lr"] * group["decay"])
            weight.add_(update.view(weight.shape), alpha=-group["lr"])


def load(name: str, work: Path) -> networks.Network:
    network = RECIPES[name][0]()
    if (checkpoint := work / f"{name}.pt").exists():
        network.load_state_dict(torch.load(checkpoint))
    return network.to(memory_format=torch.channels_last)


def train(name: str, work: Path, steps: int, rate: float, seed: int) -> None:
    torch.manual_seed(seed)
    _, losses_of, sampler_type, batch_size = RECIPES[name]
    network, sampler = load(name, work), sampler_type(Store(work), seed)
    matrices = [weight for weight in network.body.parameters() if weight.ndim > 1]
    others = [weight for weight in network.body.parameters() if weight.ndim == 1]
    optimisers = [
        Muon(matrices, 0.02 * rate, decay=0.03),
        torch.optim.AdamW([*others, *network.head.parameters()], 0.003 * rate, weight_decay=0.01),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 60, 1, (steps - step) / (0.8 * steps))
        )
        for optimiser in optimisers
    ]
    compiled = torch.compile(network)
    totals: Counter[str] = Counter()
    started = time.process_time()
    for step in range(1, steps + 1):
        batch = {key: torch.from_numpy(value) for key, value in sampler.batch(batch_size).items()}
        output = compiled(batch["image"].contiguous(memory_format=torch.channels_last))
        losses = losses_of(output, batch)
        network.zero_grad()
        sum(losses.values()).backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        if isinstance(sampler, FacePatches):
            sampler.remember(batch["mistake"].numpy(), output[:, 0].detach().sigmoid().numpy())
        totals.update({key: loss.item() / REPORT_EVERY for key, loss in losses.items()})
        if step % REPORT_EVERY == 0 or step == steps:
            report = "  ".join(f"{key} {total:.4f}" for key, total in totals.items())
            print(f"{name} {step}/{steps}  {time.process_time() - started:.0f} s  {report}", flush=True)
            totals.clear()
            torch.save(network.state_dict(), work / f"{name}.part")
            (work / f"{name}.part").replace(work / f"{name}.pt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("network", choices=RECIPES)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--rate", type=float, default=1.0, help="a factor on the learning rates")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    train(arguments.network, arguments.work, arguments.steps, arguments.rate, arguments.seed)
