"""The three networks and their losses. Plain convolutions run fastest on a CPU at this size."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from eyeline.core.estimators.eyenet import outputs

Losses = dict[str, Tensor]


def convolution(inputs: int, channels: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, channels, kernel, stride, (kernel - stride + 1) // 2, bias=False),
        nn.BatchNorm2d(channels),
        nn.ReLU(inplace=True),
    )


class Network(nn.Module):
    """A body that trains in bfloat16, and a last layer in full precision for sub-pixel answers."""

    def __init__(self, body: list[nn.Module], head: nn.Linear | nn.Conv2d) -> None:
        super().__init__()
        self.body, self.head = nn.Sequential(*body), head
        for parameter in head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, image: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            features = self.body(image)
        return self.head(features.float())


def dense(inputs: int, units: int) -> list[nn.Module]:
    return [nn.Flatten(), nn.Linear(inputs, units, bias=False), nn.BatchNorm1d(units), nn.ReLU()]


def detector() -> Network:
    body = [convolution(1, 32, 4, 8), convolution(32, 64, 2, 4), convolution(64, 64)]
    body += [convolution(64, 64), convolution(64, 64, 1, 1)]
    network = Network(body, nn.Conv2d(64, outputs.CELL_COLUMNS, 1))
    network.head.bias.data[0] = -3
    return network


def refiner() -> Network:
    body = [convolution(1, 48, 4, 8), convolution(48, 48), convolution(48, 96, 2)]
    body += [convolution(96, 96), convolution(96, 128, 2), convolution(128, 128)]
    return Network([*body, *dense(128 * 16, 256)], nn.Linear(256, outputs.FACE_COLUMNS))


def eye() -> Network:
    body = [convolution(1, 24, 2, 4), convolution(24, 48, 2), convolution(48, 48)]
    body += [convolution(48, 64, 2), convolution(64, 64)]
    return Network([*body, *dense(64 * 16, 96)], nn.Linear(96, outputs.EYE_COLUMNS))


def distances(points: Tensor, true_points: Tensor) -> Tensor:
    return ((points.view_as(true_points) - true_points).square().sum(-1) + 1e-4).sqrt()


def error_likelihood(log_error: Tensor, error: Tensor) -> Tensor:
    """Smallest where exp(log_error) is the mean error, which it learns without moving the points."""
    return error.detach() * torch.exp(-log_error.clamp(min=-5)) + log_error


def detector_losses(output: Tensor, batch: dict[str, Tensor]) -> Losses:
    output, face = output.flatten(2), batch["face"]
    logit, faces = output[:, 0], face.sum().clamp(min=1)
    entropy = functional.binary_cross_entropy_with_logits(logit, face.float(), reduction="none")
    focus = (torch.sigmoid(logit) - face.float()).abs()
    error = (output[:, 1:].transpose(1, 2)[face] - batch["frame"].transpose(1, 2)[face]).abs()
    weight = batch["weight"][face].clamp(min=0.2)
    return {
        "face": 2 * (entropy * focus * batch["counted"]).sum() / faces,
        "place": (error[:, :3] @ torch.tensor([0.5, 0.5, 1.5]) * weight).sum() / faces,
        "tilt": (error[:, 3:].sum(1) * weight).sum() / faces,
    }


def refiner_losses(output: Tensor, batch: dict[str, Tensor]) -> Losses:
    logit, face = output[:, outputs.FACE_LOGIT], batch["face"].float()
    points = distances(output[:, outputs.FACE_POINTS], batch["points"] / outputs.POINT_UNIT)
    change = (output[:, outputs.FACE_CHANGE] - batch["change"] / outputs.CHANGE_UNIT).abs()
    pose = (output[:, outputs.FACE_POSE] - batch["pose"] / outputs.POSE_UNIT).abs()
    eyes = points[:, :2].mean(1)
    likelihood = error_likelihood(output[:, outputs.FACE_LOG_EYE_ERROR], eyes)
    return {
        "face": 3.5 * functional.binary_cross_entropy_with_logits(logit, face),
        "eyes": (2 * eyes * batch["point_weight"]).mean(),
        "points": (points[:, 2:-1].mean(1) * batch["point_weight"]).mean(),
        "frame": (0.5 * (points[:, -1] + change.sum(1)) * batch["frame_weight"]).mean(),
        "pose": (pose @ torch.tensor([1.6, 1.4, 0.5]) * batch["pose_weight"]).mean(),
        "error": 0.1 * (likelihood * (batch["point_weight"] > 0)).mean(),
    }


def eye_losses(output: Tensor, batch: dict[str, Tensor]) -> Losses:
    points = distances(output[:, outputs.EYE_POINTS], batch["points"] / outputs.EYE_UNIT)
    return {
        "centre": points[:, 0].mean(),
        "corners": 0.5 * points[:, 1:].mean(),
        "error": 0.1 * error_likelihood(output[:, outputs.EYE_LOG_ERROR], points[:, 0]).mean(),
    }
