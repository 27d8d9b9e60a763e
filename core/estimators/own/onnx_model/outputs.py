"""A model's outputs as a pose and as points."""

from collections.abc import Mapping, Sequence

import numpy as np

from eyeline.core.errors import EyelineError
from eyeline.core.estimators.own.onnx_model.description import ModelSettings
from eyeline.core.estimators.own.onnx_model.network import shape_text
from eyeline.core.geometry.conventions import OURS, Angles, Convention
from eyeline.core.geometry.plane import Floats
from eyeline.core.geometry.rotations import angles_of, rotation_of

Outputs = Mapping[str, Floats]

_LEAST_HEATMAP_SIDE = 4


def pose_values(outputs: Outputs, settings: ModelSettings, convention: Convention | None) -> Floats:
    """The numbers of one model's rotation."""
    parts = [outputs[name] for name in settings.pose_outputs]
    values = np.concatenate([part.ravel() for part in parts])
    first, step = settings.bins
    if step and values.size % 3 == 0 and values.size > 3 and len({part.size for part in parts}) == 1:
        scores = values.reshape(3, -1)
        is_share = (scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=1e-3)
        weights = scores if is_share else np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(first + step * weights @ np.arange(scores.shape[1]) / weights.sum(axis=1))
    size = (convention or OURS).size
    if step or values.size not in ((9, 16) if size == 9 else (size,)):
        shapes = ", ".join(shape_text(part.shape) for part in parts)
        takes = f"angles = {convention} takes {size} numbers" if convention else "three angles are expected"
        raise EyelineError(
            f"pose has the shape {shapes}, and {'bins needs three rows of scores' if step else takes}. "
            'Use angles for a quaternion or matrix, such as "opentrack" or "matrix", and bins for scores.'
        )
    return values


def mean_pose(values: Sequence[Floats], convention: Convention) -> Angles:
    """Our yaw, pitch and roll. Angles are averaged as they are, as their authors do."""
    if convention.form == "angles" or len(values) == 1:
        return convention.to_ours(np.mean(values, axis=0))
    each = np.array([convention.to_ours(one) for one in values])
    roll, yaw, pitch = angles_of(rotation_of(each[:, (2, 0, 1)]).mean()).tolist()
    return yaw, pitch, roll


def point_shares(output: Floats, settings: ModelSettings, count: int | None) -> Floats:
    """Each point's x and y as shares of the crop. `count` is that of a stated scheme."""
    values = output.squeeze()
    if values.ndim == 3 and min(values.shape[1:]) >= _LEAST_HEATMAP_SIDE:
        is_last = count is not None and len(values) != count == values.shape[2]
        shares = _peaks(values.transpose(2, 0, 1) if is_last else values)
    else:
        if values.ndim == 1:
            width = 3 if count and values.size == 3 * count else 2
            values = values.reshape(-1, width) if values.size % width == 0 else values
        elif values.ndim == 2 and values.shape[1] > 3:
            values = values.T
        low, high = settings.range
        fits = values.ndim == 2 and values.shape[1] in (2, 3)
        shares = (values[:, :2] - low) / (high - low) if fits else np.empty((0, 2))
    if not len(shares) or len(shares) != (count or len(shares)):
        wanted = f"{count} points" if count else "each point"
        raise EyelineError(
            f"points has the shape {shape_text(output.shape)}, and needs x and y, or a heatmap, for {wanted}."
        )
    return shares


def _peaks(heatmaps: Floats) -> Floats:
    """Each highest cell, moved a quarter of a cell towards its higher neighbour."""
    count, height, width = heatmaps.shape
    y, x = np.divmod(heatmaps.reshape(count, -1).argmax(axis=1), width)
    padded, each = np.pad(heatmaps, ((0, 0), (1, 1), (1, 1)), mode="reflect"), np.arange(count)
    across = np.sign(padded[each, y + 1, x + 2] - padded[each, y + 1, x])
    down = np.sign(padded[each, y + 2, x + 1] - padded[each, y, x + 1])
    return np.column_stack([(x + 0.5 + across / 4) / width, (y + 0.5 + down / 4) / height])
