"""The four networks and their losses. Plain convolutions run fastest on a CPU at this size."""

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


class Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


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
    body += [Residual(convolution(64, 64), convolution(64, 64)), convolution(64, 64, 1, 1)]
    network = Network(body, nn.Conv2d(64, outputs.CELL_COLUMNS, 1))
    network.head.bias.data[[outputs.CELL_FACE, outputs.CELL_HINT]] = -3
    return network


def refiner() -> Network:
    body = [convolution(1, 48, 4, 8), convolution(48, 48), convolution(48, 96, 2)]
    body += [convolution(96, 96), convolution(96, 128, 2), convolution(128, 128)]
    return Network([*body, *dense(128 * 16, 256)], nn.Linear(256, outputs.FACE_COLUMNS))


def eye() -> Network:
    body = [convolution(1, 24, 2, 4), convolution(24, 48, 2), convolution(48, 48)]
    body += [convolution(48, 64, 2), convolution(64, 64)]
    return Network([*body, *dense(64 * 16, 96)], nn.Linear(96, outputs.EYE_COLUMNS))


def mouth() -> Network:
    body = [convolution(1, 16, 2, 4), convolution(16, 32, 2), convolution(32, 32), convolution(32, 48, 2)]
    return Network([*body, *dense(48 * 16, 64)], nn.Linear(64, outputs.MOUTH_COLUMNS))


def distances(points: Tensor, true_points: Tensor) -> Tensor:
    return ((points.view_as(true_points) - true_points).square().sum(-1) + 1e-4).sqrt()


def error_likelihood(log_error: Tensor, error: Tensor) -> Tensor:
    """Smallest where exp(log_error) is the mean error, which it learns without moving the points."""
    return error.detach() * torch.exp(-log_error.clamp(min=-5)) + log_error


def focal_loss(logit: Tensor, wanted: Tensor, counted: Tensor) -> Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logit, wanted.float(), reduction="none")
    return (entropy * (torch.sigmoid(logit) - wanted.float()).abs() * counted).sum() / wanted.sum().clamp(
        min=1
    )


def detector_losses(output: Tensor, batch: dict[str, Tensor]) -> Losses:
    output, face = output.flatten(2), batch["face"]
    frames = output[:, outputs.CELL_OFFSET.start : outputs.CELL_DIRECTION.stop]
    error = (frames.transpose(1, 2)[face] - batch["frame"].transpose(1, 2)[face]).abs()
    weight = batch["weight"][face].clamp(min=0.2) / face.sum().clamp(min=1)
    return {
        "face": 2.5 * focal_loss(output[:, outputs.CELL_FACE], face, batch["counted"]),
        "hint": 0.8 * focal_loss(output[:, outputs.CELL_HINT], batch["hint"], batch["hint_counted"]),
        "place": (error[:, :3] @ torch.tensor([0.5, 0.5, 1.5]) * weight).sum(),
        "tilt": (error[:, 3:].sum(1) * weight).sum(),
    }


def refiner_losses(output: Tensor, batch: dict[str, Tensor]) -> Losses:
    logit, face = output[:, outputs.FACE_LOGIT], batch["face"].float()
    points = distances(output[:, outputs.FACE_POINTS], batch["points"] / outputs.POINT_UNIT)
    change = (output[:, outputs.FACE_CHANGE] - batch["change"] / outputs.CHANGE_UNIT).abs()
    directions = (batch["directions"] - torch.tensor(outputs.LEVEL).view(2, 3)) / outputs.DIRECTION_UNIT
    pose = distances(output[:, outputs.FACE_DIRECTIONS], directions)
    covered = functional.binary_cross_entropy_with_logits(
        output[:, outputs.FACE_COVERED], batch["covered"], batch["covered_weight"].float()
    )
    eyes = points[:, :2].mean(1)
    likelihood = error_likelihood(output[:, outputs.FACE_LOG_EYE_ERROR], eyes)
    return {
        "face": 3.5 * functional.binary_cross_entropy_with_logits(logit, face),
        "eyes": (2.2 * eyes * batch["point_weight"]).mean(),
        "points": (
            (1.6 * points[:, 2:5].mean(1) + 0.5 * points[:, 5:-1].mean(1)) * batch["point_weight"]
        ).mean(),
        "frame": (0.5 * (points[:, -1] + change.sum(1)) * batch["frame_weight"]).mean(),
        "pose": (pose @ torch.tensor([1.1, 2.0]) * batch["pose_weight"]).mean(),
        "covered": covered,
        "error": 0.1 * (likelihood * (batch["point_weight"] > 0)).mean(),
    }


def eye_losses(output: Tensor, batch: dict[str, Tensor]) -> Losses:
    points = distances(output[:, outputs.EYE_POINTS], batch["points"] / outputs.EYE_UNIT)
    return {
        "centre": points[:, 0].mean(),
        "corners": 0.5 * points[:, 1:].mean(),
        "lids": 0.4 * (output[:, outputs.EYE_LID_GAP] - batch["lid_gap"] / outputs.LID_GAP_UNIT).abs().mean(),
        "error": 0.1 * error_likelihood(output[:, outputs.EYE_LOG_ERROR], points[:, 0]).mean(),
    }


def mouth_losses(output: Tensor, batch: dict[str, Tensor]) -> Losses:
    corner = distances(output[:, outputs.MOUTH_POINT], batch["points"] / outputs.EYE_UNIT)[:, 0]
    error = error_likelihood(output[:, outputs.MOUTH_LOG_ERROR], corner)
    return {"corner": corner.mean(), "error": 0.1 * error.mean()}
